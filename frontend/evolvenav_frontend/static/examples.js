// Instructions that fit a building, each of which starts a run with one click.
import { get } from "./api.js";
import { element } from "./dom.js";

const BY_HOUSE = {
  alder: ["Which bedroom has the blue bedspread?", "I haven't eaten all day.", "Any sign of an aquarium?"],
  hazel: ["Which bedroom has the orange bed?", "The green cupboards, up close.", "Any sign of a piano?"],
  linden: ["Which bathroom has green tiles?", "I'm in the mood for some jazz.", "The little bonsai, up close."],
};
const BY_ROOM = {
  kitchen: "Go to the kitchen.",
  bathroom: "Find the bathroom.",
  "dining room": "Take me to the dining table.",
  bedroom: "Walk into a bedroom.",
};
const ANYWHERE = ["Up to a window, please.", "Go straight ahead and stop at the door.", "Turn around and stop."];

export function examples(building, follow, open) {
  const rooms = Object.keys(BY_ROOM).filter((room) => building.plan.some(({ label }) => label === room));
  const own = Object.hasOwn(BY_HOUSE, building.id) ? BY_HOUSE[building.id] : rooms.map((room) => BY_ROOM[room]);
  const texts = [...own, ...ANYWHERE].slice(0, 3);
  const chip = (text, onclick) => element("button", { type: "button", onclick }, text);
  const page = (offset) => get(`episodes?${new URLSearchParams({ building: building.id, offset, limit: 1 })}`);
  const random = Object.assign(chip("A random episode"), { hidden: true });
  page(0).then(
    ({ total }) => {
      random.hidden = !total;
      random.onclick = async () => {
        const [{ dataset, split, id }] = (await page(Math.floor(Math.random() * total))).episodes;
        open(new URLSearchParams({ dataset, split, episode: id }));
      };
    },
    () => {},
  );
  return [...texts.map((text) => chip(text, () => follow(text))), random];
}
