// Holds the viewer's password. It is not a cookie, since a browser sends those to every port of a host.
import { getElement } from "report/dom.js";
import { replaceLink } from "report/router.js";

const STORAGE_KEY = "longcounsel password";
let pendingRequest = null;

export const getPassword = () => localStorage.getItem(STORAGE_KEY) ?? "";

/** Move the password of a login link from the address to storage. Return true if there was one. */
export function consumeLoginLink() {
  const password = new URLSearchParams(location.hash.slice(1)).get("password");
  if (password === null) return false;
  localStorage.setItem(STORAGE_KEY, password);
  replaceLink("#trajectories");
  return true;
}

/** Show the login dialog, and resolve when it closes. Concurrent callers share one dialog. */
export function requestPassword() {
  pendingRequest ??= new Promise((resolve) => {
    const dialog = getElement("login");
    const input = getElement("password");
    getElement("login-error").hidden = !getPassword();
    dialog.addEventListener("close", () => {
      if (input.value) localStorage.setItem(STORAGE_KEY, input.value.trim());
      input.value = "";
      pendingRequest = null;
      resolve();
    }, { once: true });
    dialog.showModal();
  });
  return pendingRequest;
}
