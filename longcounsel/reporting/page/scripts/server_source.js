// The data source of `longcounsel view`.
import { PAGE_DATA } from "report/format.js";
import { getPassword, requestPassword } from "report/login.js";
import { parseRelease } from "report/release.js";

/** Return the JSON reply of the API at `path`. The request is a POST if there is a `body`. */
async function requestJson(path, body) {
  const password = getPassword();
  const response = await fetch(`api/${path}`, {
    method: body ? "POST" : "GET",
    headers: { Authorization: `Bearer ${encodeURIComponent(password)}`, "Content-Type": "application/json" },
    body: body && JSON.stringify(body),
  }).catch(() => {
    throw new Error("The viewer does not answer: check that `longcounsel view` is still running.");
  });
  if (response.status === 401) {
    if (password === getPassword()) await requestPassword();
    return requestJson(path, body);
  }
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

const getPath = (name, resource) => `releases/${PAGE_DATA.names.indexOf(name)}/${resource}`;

export class ServerSource {
  isOffline = false;
  /** The last reply of `refreshStatus`. */
  status = null;
  #releases = new Map();

  async refreshStatus() {
    this.status = await requestJson("status");
    // The viewer may have been started again on this port, with other locations.
    if (String(this.status.releases.map((status) => status.name)) !== String(PAGE_DATA.names)) location.reload();
  }

  async getRelease(name) {
    const { revision } = this.#getStatus(name);
    const version = `${this.status.serverId} ${revision}`;
    if (this.#releases.get(name)?.version !== version) {
      const release = requestJson(getPath(name, "index"))
        .then((index) => parseRelease(name, index, () => true, version));
      release.catch(() => this.#releases.delete(name));
      this.#releases.set(name, { version, release });
    }
    return this.#releases.get(name).release;
  }

  getTrajectory(name, runId) {
    return requestJson(getPath(name, `trajectory?${new URLSearchParams({ run: runId })}`));
  }

  /** Return the flags of `name` by run id, or null if it is a release without its edition. */
  getFlags(name) {
    const { flags } = this.#getStatus(name);
    return flags && new Map(flags.map((flag) => [flag.run_id, flag]));
  }

  searchTurns(name, request) {
    return requestJson(getPath(name, "search"), request);
  }

  async appendFlagEvent(name, event) {
    this.#getStatus(name).flags = await requestJson(getPath(name, "flags"), event);
  }

  /** Return the markup of the report's sections, which the server renders with every value escaped. */
  getSummary() {
    return requestJson("summary");
  }

  #getStatus(name) {
    return this.status.releases[PAGE_DATA.names.indexOf(name)];
  }
}
