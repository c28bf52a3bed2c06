// Errors, in the form in which the server reports them.

export class ServerError extends Error {
  /** @param {Problem} problem */
  constructor(problem) {
    super(problem.message);
    this.problem = problem;
  }
}

export const CANCELLED = "57014";
export const SIGN_IN_NEEDED = "28P01";

/**
 * @param {unknown} error anything that was thrown
 * @returns {Problem}
 */
export function problemOf(error) {
  if (error instanceof ServerError) return error.problem;
  return { message: error instanceof Error ? error.message : String(error) };
}
