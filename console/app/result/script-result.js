// The rows that a script's last statement gave, from the first that arrive.

import { setMessage, setText } from "../dom.js";
import { count, rowCount } from "../format.js";
import { ResultView, defaultLayout } from "./view.js";

export class ScriptResult {
  /**
   * @param {NonNullable<Progress["result"]>} result
   * @param {AbortSignal} signal
   */
  constructor({ statement, columns }, signal) {
    this.statement = statement;
    this.view = new ResultView({
      title: "Result",
      columns,
      source: () => "script",
      layout: defaultLayout(),
      signal,
    });
  }

  /**
   * @param {NonNullable<Progress["result"]>} result
   * @param {boolean} isRunning whether more rows may come
   */
  async update({ total, kept, hasEnded }, isRunning) {
    const { view } = this;
    const isCutShort = !hasEnded && !isRunning;
    view.setWhole(hasEnded && kept === total);
    view.setEmptyText(hasEnded ? "No rows." : isRunning ? "No rows yet." : "No rows had come.");
    setText(view.summary, rowCount(total) + (hasEnded ? "" : isRunning ? " so far" : " before it stopped"));
    const tooLarge = {
      message: `Only the first ${count(kept)} rows fit in the browser, so the result cannot be sorted, charted or downloaded.`,
      hint: "Reduce it with GROUP BY or WHERE, or read it with a PostgreSQL client.",
    };
    const cutShort = {
      message: "The statement did not finish, so these rows are only a part of its result.",
    };
    setMessage(view.notes, kept < total ? tooLarge : isCutShort && total > 0 ? cutShort : null, "warning");
    if (!isRunning || !view.isLoading) await view.refresh();
  }
}
