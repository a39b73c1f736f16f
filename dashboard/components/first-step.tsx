import { databases } from "../api.ts";

/** Only single quotes, since a shell's double quotes go around it. */
const ENQUEUE = "INSERT INTO d1q_jobs (kind, payload) VALUES ('sleep', json_object('ms', 100))";
const LOOPBACK = ["localhost", "127.0.0.1", "[::1]"];
/** Where `d1q init --standalone` puts it by default. */
const STANDALONE_CONFIG = "d1q-worker/wrangler.jsonc";

export function FirstStep() {
  const place = LOOPBACK.includes(location.hostname) ? "--local" : "--remote";
  const execute = `npx wrangler d1 execute ${databases.chosen() ?? databases.names[0] ?? "DB"} ${place}`;
  return (
    <section class="card stack" aria-label="First step">
      <div>
        <h2>Enqueue a first job</h2>
        <p>A job is a row. Run this beside your Worker's Wrangler configuration, with a kind that the Worker handles:</p>
      </div>
      <pre>{`${execute} --command "${ENQUEUE}"`}</pre>
      <p>If <code>d1q init --standalone</code> made the Worker, run this where you ran that:</p>
      <pre>{`${execute} --config ${STANDALONE_CONFIG} --command "${ENQUEUE}"`}</pre>
      <p>The next tick runs it. To run it at once, press <b>Start a run</b>.</p>
    </section>
  );
}
