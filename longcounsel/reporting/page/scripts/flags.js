// Shows a trajectory's flags, and saves new ones. An unsaved note is kept in session storage, so it survives a reload.
import { createButton, createHtml, getElement, renderInlineCode, setChildren } from "report/dom.js";
import { formatPosition } from "report/format.js";
import { buildRunLink } from "report/router.js";

const DRAFT_KEY_PREFIX = "longcounsel note ";
const STATUS_DESCRIPTIONS = {
  flagged: "Flagged. Each `longcounsel run` on this edition leaves it out of the release until the flag is cleared.",
  cleared: "The flag was cleared.",
  regenerated: "The flagged version has been regenerated, so the flag no longer applies.",
};

/** The release name and the event that the dialog is editing. */
let draft;

const getDraftKey = () => DRAFT_KEY_PREFIX + JSON.stringify([draft.releaseName, draft.event.run_id]);

function openDialog({ release, run, trajectory }, action, title, { session, turn }) {
  draft = {
    releaseName: release.name,
    event: { run_id: run.id, action, regeneration_count: trajectory.regenerationCount, session, turn },
  };
  getElement("flag-title").textContent = `${title}: ${run.id}, ${formatPosition(session, turn)}`;
  getElement("flag-effect").hidden = action === "clear";
  getElement("flag-note").required = action === "flag";
  getElement("flag-note").value = sessionStorage.getItem(getDraftKey()) ?? "";
  setChildren(getElement("flag-error"));
  getElement("flag-dialog").showModal();
}

/** Return the buttons that flag the trajectory of `view` at `session`, and that clear its flag. */
export function renderFlagButtons(view, session) {
  const createOpener = (id, action, title) =>
    createButton({ id, class: action === "flag" && "primary" },
      () => openDialog(view, action, title, { session }), title);
  return view.flags.get(view.run.id)?.status === "flagged"
    ? [createOpener("clear-flag", "clear", "Clear flag"), createOpener("flag", "flag", "Add note")]
    : createOpener("flag", "flag", "Flag");
}

/** Return the button that flags the trajectory of `view` at `position`, a session and a turn. */
export const renderTurnFlagButton = (view, position) =>
  createButton({ id: "flag-turn" }, () => openDialog(view, "flag", "Flag", position), "Flag here");

/** Return the status and every note of `flag`, which may be undefined. */
export function renderFlagHistory(flag) {
  const renderEvent = ({ action, note, session, turn, time }) =>
    createHtml("li", {},
      createHtml("small", {},
        `${action === "flag" ? "Flagged" : "Cleared"} ${new Date(time).toLocaleString()}`,
        session && [
          " at ",
          createHtml("a", { href: buildRunLink(flag.run_id, session, turn) }, formatPosition(session, turn)),
        ]),
      createHtml("p", { dir: "auto" }, note));
  return flag && createHtml("div", { class: `flag-history ${flag.status}` },
    createHtml("b", {}, renderInlineCode(STATUS_DESCRIPTIONS[flag.status])),
    createHtml("ol", {}, flag.events.map(renderEvent)));
}

/** Make the dialog save its event to `source`, and then call `onSaved`. It stays open if that fails. */
export function connectFlagDialog(source, onSaved) {
  const note = getElement("flag-note");
  const saveButton = getElement("flag-save");
  note.addEventListener("input", () => sessionStorage.setItem(getDraftKey(), note.value));
  getElement("flag-close").addEventListener("click", () => getElement("flag-dialog").close());
  note.form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const draftKey = getDraftKey();
    saveButton.disabled = true;
    try {
      await source.appendFlagEvent(draft.releaseName, { ...draft.event, note: note.value });
      sessionStorage.removeItem(draftKey);
      getElement("flag-dialog").close();
      onSaved();
    } catch (error) {
      setChildren(getElement("flag-error"), "Not saved; the note is kept here. ", renderInlineCode(error.message));
    } finally {
      saveButton.disabled = false;
    }
  });
  addEventListener("beforeunload", (event) => {
    const isUnsavedNote = ([key, value]) => key.startsWith(DRAFT_KEY_PREFIX) && value.trim();
    if (Object.entries(sessionStorage).some(isUnsavedNote)) event.preventDefault();
  });
}
