// The page follows the system's light or dark setting, until this button is pressed.
export function attach(root) {
  root.querySelector("button").onclick = () => document.body.classList.toggle("dark");
}
