// Calls to the service. The token, if it needs one, is kept for this tab only.

export const keepToken = (token) => sessionStorage.setItem("token", token);

async function call(path, options = {}) {
  const token = sessionStorage.getItem("token");
  const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
  const response = await fetch(`api/${path}`, { ...options, headers }).catch(() => {
    throw new Error("The server does not answer. Is `tapgraph serve` still running?");
  });
  if (response.ok) return response;
  const message = await response.json().then(
    (reply) => reply.error,
    () => response.statusText,
  );
  throw Object.assign(new Error(message), { status: response.status });
}

export const queryOf = (fields) => new URLSearchParams(Object.entries(fields).filter(([, value]) => value)).toString();

export const get = async (path, fields = {}) => (await call(`${path}?${queryOf(fields)}`)).json();
export const post = async (path, body) => (await call(path, { method: "POST", body: JSON.stringify(body) })).json();
export const remove = (path) => call(path, { method: "DELETE", keepalive: true }).catch(() => {});

const AT_ONCE = 4; // of the browser's six connections, so that a click never waits behind pictures
const waiting = [];
const kept = new Map();
let running = 0;

/** A new object URL for a screen's picture. The caller revokes it. */
export async function freshPicture(screen, width) {
  const response = await call(`screens/${encodeURIComponent(screen)}/thumbnail.jpg?width=${width}`);
  return URL.createObjectURL(await response.blob());
}

/** The URL of a stored screen's picture. The latest asked for comes first, as it is the one in sight. */
export function picture(screen, width) {
  const key = `${width} ${screen}`;
  if (!kept.has(key)) {
    const turn = new Promise((resolve) => waiting.push(resolve));
    const url = turn.then(() => freshPicture(screen, width)).finally(() => (running--, startNext()));
    url.catch(() => kept.delete(key));
    kept.set(key, url);
    startNext();
  }
  return kept.get(key);
}

function startNext() {
  for (; running < AT_ONCE && waiting.length; running++) waiting.pop()();
}
