// Light or dark, which follows the system until the visitor chooses. And signing in and out, on a server with a key.
import { ask } from "./api.js";

const THEME = "evolvenav-theme";

export async function attach(root) {
  const { classList } = document.body,
    [session, theme] = root.querySelectorAll("button");
  theme.onclick = () => localStorage.setItem(THEME, classList.toggle("dark") ? "dark" : "light");
  if (localStorage.getItem(THEME)) classList.toggle("dark", localStorage.getItem(THEME) === "dark");

  const { keyed, signed_in: signedIn } = await (await ask("session")).json();
  Object.assign(session, { hidden: !keyed, textContent: signedIn ? "Sign out" : "Sign in" });
  session.onclick = async () => {
    if (!signedIn) return void (location.search += `${location.search && "&"}key=`);
    await ask("session", { method: "DELETE" });
    location.reload();
  };
}
