// The method at work: what each stage of training would make of a step.
import { element, percent } from "./dom.js";
import { marked } from "./sentences.js";

const FATES = {
  kept: "Kept: its action is right, so its own text may replace the label.",
  wrong_action: "Not kept: its action is wrong, so the label stays.",
  unusable_text: "Not kept: its action is right, but its text rambles, repeats itself or misreports the arrival.",
};

export function describeLesson({ from_expert: fromExpert, label, own, fate, reflection }) {
  const heading = (text) => element("h3", {}, text);
  const sentence = (text, className) => element("p", { className }, ...marked(text));
  const verdict = (good, text) => element("p", { className: `verdict ${good ? "good" : "bad"}` }, text);
  const assumption = "This instruction has no known goal, so the move that was taken stands in for the expert's.";
  const parts = [
    ...(fromExpert ? [] : [element("small", {}, assumption)]),
    heading("Stage 1: the label"),
    sentence(label, "label"),
    heading("Stage 2: its own reasoning as a label"),
    sentence(own, "own"),
    verdict(fate === "kept", FATES[fate]),
    heading("Stage 2: reflection"),
  ];
  if (!reflection) return [...parts, element("p", {}, "No move leads another way, so there is no wrong reasoning.")];
  const { outputs, right, probabilities } = reflection;
  const output = (text, number) =>
    element(
      "p",
      { className: "output" },
      element("span", {}, `${number + 1}. `, ...marked(text)),
      element("span", { className: "chance" }, percent(probabilities[number])),
    );
  const picked = probabilities.indexOf(Math.max(...probabilities));
  const answer = `It answers “Output ${picked + 1}”, which is ${picked === right ? "the label" : "the wrong one"}.`;
  return [...parts, ...outputs.map(output), verdict(picked === right, answer)];
}
