// Asks the JSON API. The token lasts as long as the tab, and never enters a URL.

import { encoded } from "./place.js";

const TOKEN = "perchcast-token";
const LONGEST_URL = 8000; // the server reads no longer request line

export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export const hasToken = () => sessionStorage.getItem(TOKEN) !== null;

export const setToken = (token) => sessionStorage.setItem(TOKEN, token);

export async function request(name, parameters = {}) {
  const headers = hasToken() ? { Authorization: `Bearer ${sessionStorage.getItem(TOKEN)}` } : {};
  const url = `api/${name}?${encoded(parameters)}`;
  if (url.length > LONGEST_URL) throw new Refusal(400, "That is too long for the page; give it to perchcast search.");
  const response = await fetch(url, { headers }).catch(() => {
    throw new Refusal(503, "Perchcast does not answer; is it still running?");
  });
  if (response.ok) return response;
  const body = await response.json().catch(() => ({ error: `the server answered ${response.status}` }));
  throw new Refusal(response.status, body.error);
}

export const ask = async (name, parameters) => (await request(name, parameters)).json();
