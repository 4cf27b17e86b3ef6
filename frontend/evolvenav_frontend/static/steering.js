// The view's keys. Presses wait for one another, so that quick ones count as slow ones do.
import { wrap } from "./dom.js";

const TURNS_RAD = { ArrowLeft: -Math.PI / 6, ArrowRight: Math.PI / 6, ArrowDown: Math.PI };

export function steerWithKeys(stage, player) {
  const { viewer } = player;
  let queue = Promise.resolve();
  let waiting = 0;

  function goAhead() {
    const off = (link) => Math.abs(wrap(link.heading - viewer.heading));
    const [ahead] = viewer.sight.links.filter((link) => off(link) < Math.PI / 3).sort((a, b) => off(a) - off(b));
    return ahead && !player.moving && player.pick(ahead.viewpoint);
  }

  function press(event) {
    const { key } = event;
    const isSpace = key === " " && event.target.tagName !== "BUTTON";
    if (!viewer.sight || event.altKey || !(isSpace || key === "ArrowUp" || key in TURNS_RAD)) return;
    event.preventDefault();
    if (isSpace) return player.run && player.toggle();
    if (event.repeat && (waiting || viewer.turning)) return; // a key that is held must not run on when it is let go
    waiting += 1;
    queue = (player.playing ? Promise.resolve() : queue)
      .then(() => (key === "ArrowUp" ? goAhead() : viewer.turn(viewer.heading + TURNS_RAD[key])))
      .finally(() => {
        waiting -= 1;
      });
  }

  stage.addEventListener("keydown", press, true);
}
