// Signs in and out, and says when the tab is cut off from the server.

import { call, connection } from "./client.js";
import { actionButton, announce, byId, el, labelled, message, setMessage, setText } from "./dom.js";
import { capitalized } from "./format.js";
import { forgetHistory } from "./history.js";
import { SIGN_IN_NEEDED, ServerError, problemOf } from "./problem.js";

/** Its key in localStorage, where all tabs share it. */
const TOKEN = "token";
const RETRY_MS = 1000;

/** @type {Role} */
export let role = { user: "", is_superuser: false, has_password: false };

/** @param {{owner: string}} object */
export const mayAlter = ({ owner }) => role.is_superuser || owner === role.user;

/**
 * @param {"GET" | "POST" | "DELETE"} method
 * @param {{token?: string, credentials?: object}} _
 */
async function sessionRequest(method, { token, credentials }) {
  // A relative address would inherit any password in the page's own, which fetch refuses.
  const response = await fetch(`${location.origin}/v1/session`, {
    method,
    headers: token ? { Authorization: `Bearer ${token}` } : { "Content-Type": "application/json" },
    body: credentials && JSON.stringify(credentials),
  }).catch(() => null);
  const body = await response?.json().catch(() => null);
  if (response?.ok && body) return { token, ...body };
  throw new ServerError(body?.error ?? { message: "The server cannot be reached.", isUnanswered: true });
}

/**
 * Signs in without asking: with the token that a tab has stored, or with no password if the server needs none.
 * @returns {Promise<Role & {token: string}>}
 */
async function signInSilently() {
  const token = localStorage.getItem(TOKEN);
  try {
    if (token) return await sessionRequest("GET", { token });
  } catch (error) {
    if (problemOf(error).isUnanswered) throw error;
  }
  return sessionRequest("POST", { credentials: {} });
}

/**
 * Shows the sign-in page in place of the others, until this tab or another has signed in.
 * @param {Problem} refusal why the server wants more than it was given
 * @param {Problem | null} ending why the last sign-in ended
 * @returns {Promise<Role & {token: string}>}
 */
async function askForPassword(refusal, ending) {
  const user = el("input", { name: "user", autocomplete: "username", autocapitalize: "none", required: "" });
  const password = el("input", { name: "password", type: "password", autocomplete: "current-password" });
  const outcome = el("div");
  const form = el("form", { class: "card" }, el("h1", {}, "Sign in to Weir"), outcome);
  const needsPassword = refusal.code === SIGN_IN_NEEDED;
  if (!needsPassword) setMessage(outcome, refusal);
  else if (ending) setMessage(outcome, { message: `${capitalized(ending.message)}.` }, "notice");
  // A refusal with no detail means that no password would help, and that one would travel unencrypted.
  if (needsPassword || refusal.detail)
    form.append(
      labelled("Role", user),
      labelled("Password", password),
      el("button", { class: "primary" }, "Sign in"),
    );
  user.value = role.user || "weir";

  const shown = new AbortController();
  document.body.classList.add("signed-out");
  byId("sign-in").replaceChildren(form);
  (role.user ? password : user).focus();
  const session = await new Promise((resolve) => {
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      const credentials = { user: user.value, password: password.value };
      setMessage(outcome, null);
      sessionRequest("POST", { credentials }).then(resolve, (error) => {
        setMessage(outcome, { ...problemOf(error), code: null });
        password.select();
      });
    });
    const onStorage = (/** @type {StorageEvent} */ { key, newValue: token }) =>
      key === TOKEN && token && sessionRequest("GET", { token }).then(resolve, () => {});
    addEventListener("storage", onStorage, { signal: shown.signal });
  });
  shown.abort();
  byId("sign-in").replaceChildren();
  document.body.classList.remove("signed-out");
  return session;
}

/** @param {Problem | null} ending why the last sign-in ended */
async function signIn(ending) {
  let session;
  while (!session) {
    session = await signInSilently().catch(async (error) => {
      const problem = problemOf(error);
      if (problem.code?.startsWith("28")) return askForPassword(problem, ending);
      showCutOff(problem.message);
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    });
  }
  const { token, ...signedIn } = session;
  localStorage.setItem(TOKEN, token);
  // What one role has written and seen is not for the next.
  if ((sessionStorage.getItem("role") ?? signedIn.user) !== signedIn.user) {
    sessionStorage.clear();
    if (role.user) return location.reload();
  }
  sessionStorage.setItem("role", signedIn.user);
  role = signedIn;
  showRole();
  await call("connect", { token });
}

async function signOut() {
  try {
    await sessionRequest("DELETE", { token: localStorage.getItem(TOKEN) ?? "none" });
  } catch (error) {
    if (problemOf(error).isUnanswered) announce(message(problemOf(error)));
  }
  localStorage.removeItem(TOKEN);
  forgetHistory(role.user);
  sessionStorage.clear();
  location.reload();
}

function showRole() {
  const title = `Signed in as ${role.user}${role.is_superuser ? ", a superuser" : ""}`;
  byId("account").replaceChildren(el("span", { id: "role", title }, role.user));
  if (role.has_password) byId("account").append(actionButton("Sign out", signOut));
}

/** @type {Date | null} */
let cutOffSince = null;

/** @param {string | null} reason null once the server is back */
function showCutOff(reason) {
  cutOffSince = reason === null ? null : (cutOffSince ?? new Date());
  document.body.classList.toggle("cut-off", reason !== null);
  const since = `Cut off since ${cutOffSince?.toLocaleTimeString()}.`;
  const consequence = "What is shown may be out of date. The console resumes by itself.";
  setText(byId("connection"), reason === null ? "" : `${since} ${reason} ${consequence}`);
}

/** Signs in, and does so again whenever the server asks for it. It returns once there is a connection. */
export async function startSession() {
  const connected = new Promise((resolve) => {
    connection.addEventListener("change", () => {
      const { state, problem } = connection;
      if (state === "connected") resolve(showCutOff(null));
      else if (state === "silent") showCutOff("The server does not answer.");
      else showCutOff(problem ? `${capitalized(problem.message)}.` : "The server cannot be reached.");
      if (state === "refused") signIn(problem);
    });
  });
  await signIn(null);
  await connected;
}
