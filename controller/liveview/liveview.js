// Asks for the newest tick, draws it, and only then asks again: a slow link gets fewer frames.
"use strict";
const PAUSE_MS = 70, RETRY_MS = 1000, SILENT_MS = 2000;
const byId = (id) => document.getElementById(id);
let last = null;

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function banner(tone, headline, ...sentences) {
  byId("banner").className = `card ${tone}`;
  byId("headline").textContent = headline;
  byId("cause").textContent = sentences.join(" ").trim();
}

function dim(part, isOld) {
  part.classList.toggle("old", Boolean(isOld));
  return part;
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
    ["battery", now.battery_v, 2, "V", now.old?.telemetry],
    ["depth", now.depth_m, 2, "m", now.old?.telemetry],
  ].filter(([, value]) => value != null);
  byId("figures").replaceChildren(...shown.map(([label, value, decimals, unit, isOld]) =>
    dim(element("div", label, element("b", `${value.toFixed(decimals)} ${unit}`)), isOld)));
}

function sight(now) {
  dim(byId("sight"), now.old?.reading);
  byId("frame").hidden = !now.jpeg;
  if (now.jpeg) byId("frame").src = `data:image/jpeg;base64,${now.jpeg}`;
  // This is drawn by the server from numbers alone.
  byId("ring").innerHTML = now.svg ?? (now.jpeg ? "" : "<p>No reading yet</p>");
}

// A bad verdict stays up however old it is: it may say that the motors are turning.
function headline(now, oldBecause) {
  const { tone, headline, cause, next_step } = now?.verdict ?? {};
  if (oldBecause && now?.has_ended) {
    banner(tone === "bad" ? "bad" : "past", `Last run: ${headline}`, cause, next_step, oldBecause);
  } else if (oldBecause) {
    const [title, why] = oldBecause.split(". ", 2);
    if (now?.is_unconfirmed) banner("bad", headline, cause, oldBecause);
    else banner("bad", title, why, tone === "bad" ? `Before that: ${cause}` : "");
  } else if (now.verdict) {
    banner(tone, headline, cause, next_step);
  } else {
    banner("warn", "Starting", "The loop has not begun.");
  }
}

// It never stops asking, so that a tab left open shows the next run.
async function follow() {
  try {
    last = await (await fetch("now.json", { signal: AbortSignal.timeout(SILENT_MS) })).json();
  } catch {
    dim(document.querySelector("main"), true);
    headline(last, "No connection. The run or the tunnel is gone, and what is shown is old.");
    setTimeout(follow, RETRY_MS);
    return;
  }
  const now = last, isHeldUp = now.old?.tick && !now.has_ended;
  byId("robot").textContent = now.robot;
  dim(document.querySelector("main"), now.old?.tick);
  headline(now, isHeldUp && "No new ticks. The loop is held up, and what is shown is old.");
  const past = (now.past_faults ?? []).map(([t, fault]) => `${t.toFixed(1)} s · ${fault}`);
  byId("faults").textContent = past.join("\n") || "None";
  sight(now);
  figures(now);
  bars("command", now.axes, now.sent, now.asked);
  bars("state", now.state_names, now.state);
  setTimeout(follow, now.has_ended ? RETRY_MS : PAUSE_MS);
}

follow();
