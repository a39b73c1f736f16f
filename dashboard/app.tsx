import { useEffect, useState } from "preact/hooks";
import { api, type ApiError, session } from "./api.ts";
import { Empty, Header, Loading } from "./components/basics.tsx";
import { DatabaseSwitcher } from "./components/database-switcher.tsx";
import { DecisionsPage } from "./pages/decisions.tsx";
import { JobPage } from "./pages/job.tsx";
import { JobsPage } from "./pages/jobs.tsx";
import { OverviewPage } from "./pages/overview.tsx";
import { QueuesPage } from "./pages/queues.tsx";
import { RunsPage } from "./pages/runs.tsx";
import { SchedulesPage } from "./pages/schedules.tsx";
import { SignInAgain, SignInPage } from "./pages/sign-in.tsx";
import { href, type Route, useRoute } from "./route.ts";

const SECTIONS = [
  ["", "Overview"],
  ["jobs", "Jobs"],
  ["decisions", "Decisions"],
  ["queues", "Queues"],
  ["schedules", "Schedules"],
  ["runs", "Runs"],
] as const;

export function App() {
  const [access, setAccess] = useState<"checking" | "granted" | "refused" | "lapsed">("checking");
  const [refusal, setRefusal] = useState<string>();

  // Only a refusal leads to the sign-in form. Any other error is the page's to show.
  const check = () =>
    api.checkAccess().then(
      () => setAccess("granted"),
      (error: ApiError) => error.isRefusal || setAccess("granted"),
    );
  useEffect(() => {
    session.onRefused = ({ status, message }) => {
      if (status === 403) setRefusal(message);
      else setRefusal(session.token() ? "That token was not accepted." : undefined);
      session.forget();
      setAccess((access) => (access === "granted" || access === "lapsed" ? "lapsed" : "refused"));
    };
    void check();
  }, []);

  const signIn = (token: string) => {
    session.keep(token);
    return check();
  };
  const signOut = () => {
    session.forget();
    setRefusal(undefined);
    setAccess("refused");
  };

  if (access === "checking") return <Loading />;
  if (access === "refused") return <SignInPage refusal={refusal} signIn={signIn} />;
  return (
    <>
      <Shell signOut={signOut} />
      {access === "lapsed" && <SignInAgain refusal={refusal} signIn={signIn} onClose={() => session.token() || signOut()} />}
    </>
  );
}

function Shell({ signOut }: { signOut: () => void }) {
  const route = useRoute();
  return (
    <>
      <header class="bar">
        <a class="logo" href={href("")}>d1q</a>
        <nav aria-label="Sections">
          {SECTIONS.map(([page, title]) => (
            <a key={page} href={href(page)} aria-current={page === route.page ? "page" : undefined}>{title}</a>
          ))}
        </nav>
        <DatabaseSwitcher page={route.page} />
        {session.token() && <button class="quiet" onClick={signOut}>Sign out</button>}
      </header>
      <main>{pageFor(route)}</main>
    </>
  );
}

function pageFor({ page, id, query }: Route) {
  switch (page) {
    case "":
      return <OverviewPage />;
    case "jobs":
      return id ? <JobPage key={id} id={id} /> : <JobsPage query={query} />;
    case "decisions":
      return <DecisionsPage />;
    case "queues":
      return <QueuesPage query={query} />;
    case "schedules":
      return <SchedulesPage />;
    case "runs":
      return <RunsPage operation={query.get("operation") ?? ""} />;
    default:
      return (
        <>
          <Header title="Not found" />
          <Empty>The dashboard has no such page.</Empty>
        </>
      );
  }
}
