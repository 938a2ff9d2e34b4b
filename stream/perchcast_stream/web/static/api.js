// Asks the JSON API. The token lasts as long as the tab, and never enters a URL.

import { encoded } from "./place.js";

const TOKEN = "perchcast-token";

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
  const response = await fetch(`api/${name}?${encoded(parameters)}`, { headers }).catch(() => {
    throw new Refusal(503, "Perchcast does not answer; is it still running?");
  });
  if (response.ok) return response;
  const body = await response.json().catch(() => ({ error: `the server answered ${response.status}` }));
  throw new Refusal(response.status, body.error);
}

export const ask = async (name, parameters) => (await request(name, parameters)).json();
