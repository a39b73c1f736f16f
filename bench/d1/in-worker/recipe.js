// The textbook lease recipe: list due jobs, then claim each, heartbeat while it runs, and finish it under the token.
const LEASE_MS = 120_000;
const DUE = "SELECT id, kind, payload FROM d1q_jobs WHERE state = 'pending' AND run_at <= ? ORDER BY run_at LIMIT 200";
const CLAIM = `INSERT INTO claims (job_id, token, lease_until) VALUES (?1, 1, ?2 + ${LEASE_MS})
  ON CONFLICT DO UPDATE SET token = token + 1, lease_until = excluded.lease_until WHERE lease_until < ?2 RETURNING token`;
const RENEW = `UPDATE claims SET lease_until = ?3 + ${LEASE_MS} WHERE job_id = ?1 AND token = ?2`;
const FINISH = `UPDATE d1q_jobs SET state = 'succeeded', attempts = attempts + 1
  WHERE id = ?1 AND ?2 = (SELECT token FROM claims WHERE job_id = ?1)`;

export default class {
  async scheduled(_, { DB, LANES = 1 }) {
    const send = (...statements) => DB.batch(statements.map(([sql, ...params]) => DB.prepare(sql).bind(...params)));
    const [{ results }] = await send([DUE, Date.now()]);
    const due = results.values();
    const lane = async () => {
      for (const job of due) await attempt(send, job);
    };
    await Promise.all(Array.from({ length: LANES }, lane));
  }
}

async function attempt(send, { id, kind, payload }) {
  const [{ results }] = await send([CLAIM, id, Date.now()]);
  if (results.length === 0) return;
  const [{ token }] = results;
  const heartbeat = setInterval(() => send([RENEW, id, token, Date.now()]), LEASE_MS / 4);
  const { url, body, statements = [] } = JSON.parse(payload);
  if (kind === "http") await (await fetch(url, { method: "POST", body: JSON.stringify(body) })).text();
  clearInterval(heartbeat);
  await send(...statements.map(({ sql, params }) => [sql, ...params]), [FINISH, id, token]);
}
