// A Worker with no queue in it, for testing the harness itself.
export default {
  async scheduled(_event, { DB }) {
    const errors = [];
    for (const n of [1, 2, 3]) {
      await DB.prepare(`INSERT INTO calls (n) VALUES (${n})`).run().catch((error) => errors.push(error.message));
    }
    if (errors.length > 0) throw new Error(errors.join());
  },

  async fetch(request, { OTHER, GREETER }) {
    const session = OTHER.withSession("first-primary");
    await session.prepare("SELECT 1").first();
    const greeting = await (await GREETER.fetch(request)).text();
    return Response.json({ greeting, bookmark: session.getBookmark() });
  },
};
