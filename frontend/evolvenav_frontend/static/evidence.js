// What the agent had before it at a step: each candidate's words, and how well the instruction's phrases matched.
import { element, percent } from "./dom.js";

const SEEN_LOGIT = -4;
const TURNS = { front: "ahead", behind: "back", above: "up", below: "down" };

export const sureness = (step) => `${percent(step.confidence)} sure of having arrived`;

export const seenWords = (candidate) => [
  ...Object.keys(candidate.matches).filter((phrase) => candidate.matches[phrase] > SEEN_LOGIT),
  ...candidate.words,
];

// The likeliest choice first. `onLook` is given the heading of a neighbour that is clicked.
export function describeEvidence(building, step, onLook) {
  const move = (candidate) => {
    const { viewpoint, direction } = candidate;
    const isNeighbor = building.at(step.viewpoint).neighbors.includes(viewpoint);
    const heading = building.headingTo(step.viewpoint, viewpoint);
    const turn = `${TURNS[direction] ?? direction}${isNeighbor ? "" : " and on"}`;
    const title = `${turn}, ${building.wayTo(step.viewpoint, viewpoint)}`;
    return { ...candidate, title, onclick: isNeighbor ? () => onLook(heading) : null };
  };
  const stop = {
    viewpoint: step.viewpoint,
    title: "stop here",
    probability: step.stop_probability,
    words: step.confidence === null ? [] : [sureness(step)],
    matches: Object.fromEntries(step.phrases.map(({ text, matches }) => [text, Math.max(...matches)])),
  };
  const choices = [stop, ...step.candidates.map(move)].sort((a, b) => b.probability - a.probability);
  const key = `A match is a logit, and above ${SEEN_LOGIT} it counts as seen. For a stop, it is the best all round.`;
  return [
    ...choices.map((choice) => row(choice, choice.viewpoint === step.action.viewpoint)),
    ...(step.phrases.length ? [element("small", {}, key.replace("-", "−"))] : []),
  ];
}

function row({ viewpoint, title, probability, words, matches, onclick }, chosen) {
  const match = ([phrase, logit]) =>
    element("mark", { className: logit > SEEN_LOGIT ? "" : "unseen" }, `${phrase} ${logit.toFixed(1)}`);
  return element(
    "button",
    { className: `choice${chosen ? " chosen" : ""}`, value: viewpoint, disabled: !onclick, onclick },
    element("b", {}, title),
    element("span", { className: "chance" }, percent(probability)),
    element("span", { className: "matches" }, ...Object.entries(matches).map(match)),
    element("small", { className: "words" }, words.join(", ")),
  );
}
