// A run beside its episode's expert, who keeps to the reference path, and off it takes the shortest way to the goal.
import { turnInWords } from "./places.js";

// Where the expert goes from a step's viewpoint, which is itself to stop. Undefined if the goal is unknown.
export const expertAt = (run, { step, viewpoint }) =>
  step < run?.firstFollowUp ? run.episode?.expert[viewpoint] : undefined;

// By the strict score, where the episode has one.
export const succeeds = ({ metrics }) => Boolean(metrics?.strict ?? metrics?.sr);

export const agrees = (run, step) => expertAt(run, step) === (step.action.path[1] ?? step.viewpoint);

// A stop that succeeds is not wrong, even if the expert would have gone nearer.
export function firstWrongStep(run) {
  const arrives = (step) => step.action.type === "stop" && succeeds(step);
  return run.wholeSteps.find((step) => expertAt(run, step) && !agrees(run, step) && !arrives(step));
}

// What the expert does at a step, or nothing if there is no expert.
export function expertWords(building, run, step) {
  const there = expertAt(run, step);
  if (!there) return "";
  if (agrees(run, step)) return "As the expert";
  const lead = step === firstWrongStep(run) ? "First wrong move: the" : "The";
  if (there === step.viewpoint) return `${lead} expert stops here`;
  const turn = turnInWords(run.poseAt(step.step).heading, building.headingTo(step.viewpoint, there));
  return `${lead} expert goes ${turn}, ${building.wayTo(step.viewpoint, there)}`;
}
