// Asks for the newest tick, draws it, and only then asks again: a slow link gets fewer frames.
"use strict";
const PAUSE_MS = 70, RETRY_MS = 1000, SILENT_MS = 2000;
const PHASES = { waiting: "Waiting", countdown: "Counting down", driving: "Driving", holding: "Holding" };
const byId = (id) => document.getElementById(id);
let lastTime = null, lastNewsAt = performance.now();

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function banner(tone, headline, cause, isStale) {
  byId("banner").className = `card ${tone}`;
  byId("headline").textContent = headline;
  byId("cause").textContent = cause;
  document.querySelector("main").classList.toggle("stale", isStale);
}

function bars(id, names, values, marks) {
  const place = (value) => 50 + 50 * Math.max(-1, Math.min(1, value ?? 0));
  byId(id).replaceChildren(...names.flatMap((name, index) => {
    const value = values?.[index], bar = element("i"), mark = element("u");
    bar.style.left = `${Math.min(50, place(value))}%`;
    bar.style.width = `${Math.abs(place(value) - 50)}%`;
    mark.style.left = `${place(marks?.[index])}%`;
    const track = element("div", bar, mark);
    track.className = "track";
    return [element("span", name), track, element("output", value?.toFixed(2) ?? "–")];
  }));
}

function figures(now) {
  const shown = [
    ["time", now.t_s, 1, "s"],
    [`rate, of ${now.target_hz}`, now.rate_hz, 1, "Hz"],
    ["thinking", now.think_ms, 2, "ms"],
    ["battery", now.battery_v, 2, "V"],
    ["depth", now.depth_m, 2, "m"],
  ].filter(([, value]) => value != null);
  byId("figures").replaceChildren(...shown.map(([label, value, decimals, unit]) =>
    element("div", label, element("b", `${value.toFixed(decimals)} ${unit}`))));
}

function sight(now) {
  byId("frame").hidden = !now.jpeg;
  if (now.jpeg) byId("frame").src = `data:image/jpeg;base64,${now.jpeg}`;
  // The ring is drawn by the server from numbers alone.
  byId("ring").innerHTML = now.ring ?? (now.jpeg ? "" : "<p>No reading yet</p>");
}

function headline(now) {
  if (now.t_s !== lastTime) [lastTime, lastNewsAt] = [now.t_s, performance.now()];
  if (now.ending) {
    const { ok, cause, next_step, stop_confirmed } = now.ending;
    const doubt = stop_confirmed ? "" : "The robot did not confirm a stop.";
    banner(ok && stop_confirmed ? "good" : "bad", "Ended", `${cause} ${next_step} ${doubt}`, false);
  } else if (now.t_s === undefined) {
    banner("warn", "Starting", "The loop has not begun.", false);
  } else if (performance.now() - lastNewsAt > SILENT_MS) {
    banner("bad", "No new ticks", "The loop is not running. What is shown is old.", true);
  } else {
    const isWell = now.phase === "driving" && now.status === "tracking";
    const tone = now.faults.length ? "bad" : isWell ? "good" : "warn";
    const cause = now.faults.join(" ") || `The pilot is ${now.status}.`;
    banner(tone, PHASES[now.phase] ?? now.phase, cause, false);
  }
  const past = (now.past_faults ?? []).map(([t, fault]) => `${t.toFixed(1)} s · ${fault}`);
  byId("faults").textContent = past.join("\n") || "None";
}

async function follow() {
  let now;
  try {
    now = await (await fetch("now.json", { signal: AbortSignal.timeout(SILENT_MS) })).json();
  } catch {
    banner("bad", "No connection", "The run or the tunnel is gone. What is shown is old.", true);
    setTimeout(follow, RETRY_MS);
    return;
  }
  byId("robot").textContent = now.robot;
  headline(now);
  sight(now);
  figures(now);
  bars("command", now.command_names, now.sent, now.asked);
  bars("state", now.state_names, now.state);
  if (!now.ending) setTimeout(follow, PAUSE_MS);
}

follow();
