// A run beside its episode's expert, who keeps to the reference path, and off it takes the shortest way to the goal.
import { turnInWords } from "./places.js";

// Where the expert goes from a viewpoint: the viewpoint itself to stop, and undefined if the goal is unknown.
export const expertAt = (run, viewpoint) => run?.episode?.expert[viewpoint];

export const agrees = (run, step) => expertAt(run, step.viewpoint) === (step.action.path[1] ?? step.viewpoint);

// A stop that succeeds is not wrong, even if the expert would have gone nearer.
export function firstWrongStep(run) {
  const succeeds = (step) => step.action.type === "stop" && step.metrics?.sr;
  return run.wholeSteps.find((step) => expertAt(run, step.viewpoint) && !agrees(run, step) && !succeeds(step));
}

// What the expert does at a step, or nothing if there is no expert.
export function expertWords(building, run, step) {
  const there = expertAt(run, step.viewpoint);
  if (!there) return "";
  if (agrees(run, step)) return "As the expert";
  const lead = step === firstWrongStep(run) ? "First wrong move: the" : "The";
  if (there === step.viewpoint) return `${lead} expert stops here`;
  const turn = turnInWords(run.poseAt(step.step).heading, building.headingTo(step.viewpoint, there));
  return `${lead} expert goes ${turn}, ${building.wayTo(step.viewpoint, there)}`;
}
