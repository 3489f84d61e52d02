// The admin API, and the token for it. The token lasts as long as the tab.
/** @import {Operator, Problem} from "./types.js" */

const patience = 20_000;

/** @type {{operator: Operator | null}} */
export const session = { operator: null };

export const mayWrite = () => session.operator?.scope === "full";
export const savedToken = () => sessionStorage.getItem("token");

/** The gateway's answer, when it is no. */
export class Refusal extends Error {
  /** @param {number} status @param {Problem} problem */
  constructor(status, problem) {
    super(problem.detail);
    this.status = status;
    this.problem = problem;
  }
}

/** @param {unknown} error */
export const explain = (error) => (error instanceof Error ? error.message : String(error));

/**
 * The address is relative, so that a proxy may serve the console under a path.
 * @template T @param {string} method @param {string} path @param {object} [body] @param {Record<string, string>} [headers]
 * @returns {Promise<T>}
 */
export async function call(method, path, body, headers) {
  const response = await fetch("admin/" + path, {
    method,
    body: body && JSON.stringify(body),
    headers: { Authorization: "Bearer " + savedToken(), ...(body && { "Content-Type": "application/json" }), ...headers },
    cache: "no-store",
    signal: AbortSignal.timeout(patience),
  }).catch(() => Promise.reject(new Error("The gateway does not answer.")));
  const answer = response.headers.get("Content-Type")?.includes("json") ? await response.json() : undefined;
  if (response.ok) return answer;
  throw new Refusal(response.status, answer?.detail ? answer : { code: "", detail: `The answer was HTTP ${response.status}.` });
}

/** @template T @param {string} path @returns {Promise<T>} */
export const get = (path) => call("GET", path);

/** @param {string} token */
export async function signIn(token) {
  if (!/^[!-~]+$/.test(token)) throw new Error("A token is ASCII, with no spaces.");
  sessionStorage.setItem("token", token);
  try {
    /** @type {Operator} */
    const operator = await get("whoami");
    if (operator.scope === "metrics") throw new Refusal(403, { code: "", detail: "This token is for metrics alone." });
    session.operator = operator;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    signOut();
    throw error.status === 401 ? new Error("The gateway does not know this token.") : error;
  }
}

export function signOut() {
  sessionStorage.removeItem("token");
  session.operator = null;
}

/** An Idempotency-Key. crypto.randomUUID is missing on plain HTTP. */
export const newKey = () => ({ "Idempotency-Key": crypto.getRandomValues(new Uint32Array(4)).join("-") });
