// Talks to the JSON API. The token is shared by all tabs until signing out, and is sent only in a header.

import { element } from "../parts/elements.js";
import { encoded } from "./place.js";
import { say } from "./status.js";

export const TOKEN_KEY = "perchcast-token";
const LONGEST_URL = 8000; // the server reads no longer request line

export class Refusal extends Error {
  constructor(status, message) {
    super(message.replaceAll("`since`", "From").replaceAll("`until`", "To").replace(/; [^;]*`perchcast .*/, ""));
    this.status = status;
  }
}

export const storedToken = () => localStorage.getItem(TOKEN_KEY);

async function request(url, { token = storedToken(), headers = {}, ...more } = {}) {
  if (url.length > LONGEST_URL) throw new Refusal(400, "That is too long for the page; give it to perchcast search.");
  const authorization = token === null ? {} : { Authorization: `Bearer ${token}` };
  const response = await fetch(url, { headers: { ...headers, ...authorization }, ...more }).catch(() => {
    throw new Refusal(503, "Perchcast does not answer; is it still running?");
  });
  if (response.ok) return response;
  const body = await response.json().catch(() => ({ error: `the server answered ${response.status}` }));
  throw new Refusal(response.status, body.error);
}

/** `how` may hold a `token` to try in place of the stored one. */
export const ask = async (name, parameters = {}, how = {}) =>
  (await request(`api/${name}?${encoded(parameters)}`, how)).json();

export async function send(command) {
  const how = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(command) };
  return (await request("api/commands", how)).json();
}

/** Such as "mentions ferry north 2026-03-01.csv", so that two downloads do not look alike. */
function fileName(name, parameters) {
  const [stem, ending] = name.split(".");
  const values = Object.values(parameters).flat().filter((value) => typeof value === "string");
  const parts = [stem, ...values, ...(parameters.since ? [] : [new Date().toISOString().slice(0, 10)])];
  return `${parts.join(" ").replace(/[^\p{L}\p{N}-]+/gu, " ").slice(0, 100).trim()}.${ending}`;
}

/** A plain link could not send the token. */
export async function download(name, parameters) {
  say("Preparing the file…");
  try {
    const href = URL.createObjectURL(await (await request(`api/${name}?${encoded(parameters)}`)).blob());
    element("a", { href, download: fileName(name, parameters) }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    say("");
  } catch (refusal) {
    say(`The download failed: ${refusal.message}`);
  }
}
