// Shows the page that the address names: #/PAGE, followed by any names that the page takes, as in #/catalog/NAME.

import { byId, el, message } from "./dom.js";
import { catalogPage } from "./pages/catalog.js";
import { editorPage } from "./pages/editor.js";
import { pipelinePage } from "./pages/pipeline.js";
import { queriesPage } from "./pages/queries.js";
import { checkAccessToRejected, rejectedPage } from "./pages/rejected.js";
import { settingsPage } from "./pages/settings.js";
import { streamsPage } from "./pages/streams.js";
import { problemOf } from "./problem.js";
import { startSession } from "./session.js";
import { reportInterruptedWrites } from "./writes.js";

/**
 * Each fills `root`, and stops all its reading when `signal` aborts.
 * @type {Map<string, (root: HTMLElement, signal: AbortSignal, ...names: string[]) => void | Promise<void>>}
 */
const PAGES = new Map(
  Object.entries({
    editor: editorPage,
    pipeline: pipelinePage,
    catalog: catalogPage,
    queries: queriesPage,
    streams: streamsPage,
    rejected: rejectedPage,
    settings: settingsPage,
  }),
);

const main = byId("main");
let visit = new AbortController();

async function route() {
  visit.abort();
  const { signal } = (visit = new AbortController());
  const [, asked, ...names] = location.hash.split("/");
  const page = PAGES.has(asked) ? asked : "editor";
  for (const link of document.querySelectorAll("nav a")) {
    const current = link.getAttribute("href") === `#/${page}`;
    link.setAttribute("aria-current", current ? "page" : "false");
    if (current) document.title = `${link.textContent} · Weir`;
  }
  const root = el("div", { class: `page ${page}-page` });
  main.replaceChildren(root);
  // The link that was followed may be gone, and the keyboard should go on from the new page's top.
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
  try {
    await PAGES.get(page)?.(root, signal, ...names.map(decodeURIComponent));
  } catch (error) {
    root.prepend(message(problemOf(error)));
  }
}

function offerThemes() {
  const picker = /** @type {HTMLSelectElement} */ (byId("theme"));
  const apply = () => {
    document.documentElement.style.colorScheme = picker.value;
    dispatchEvent(new Event("themechange")); // a canvas does not follow the style sheet
  };
  picker.value = localStorage.getItem("theme") ?? picker.value;
  picker.addEventListener("change", () => {
    localStorage.setItem("theme", picker.value);
    apply();
  });
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", apply);
  apply();
}

offerThemes();
byId("skip").addEventListener("click", () => main.focus());
reportInterruptedWrites();
await startSession();
byId("rejected-link").hidden = !(await checkAccessToRejected());
addEventListener("hashchange", route);
route();
