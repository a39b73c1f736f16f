import { api } from "../api.ts";
import { count } from "../format.ts";
import { useOnChange } from "../hooks/use-on-change.ts";
import { useResource } from "../hooks/use-resource.ts";
import { href } from "../route.ts";
import type { Count, Job, Page, Relatives, State, Step } from "../types.ts";
import { Badge, Facts, Failure } from "./basics.tsx";

export const JobLink = ({ id, state }: { id: number; state?: State | null }) => (
  <><a href={href(`jobs/${id}`)}>#{id}</a>{state && <> <Badge status={state} /></>}</>
);

const STATES_BY_URGENCY: State[] = ["unknown", "failed", "cancelled", "pending", "succeeded"];

type Fact = Parameters<typeof Facts>[0]["facts"][number];

/** The children are those of the `steps` that have been loaded. */
export function JobRelatives({ job, steps }: { job: Job; steps: Page<Step> | undefined }) {
  const isLinked = Boolean(job.serial_key ?? job.group_key ?? job.after_group);
  const { value: counts, error, reload } = useResource<Relatives>(async () => (isLinked ? api.relatives(job.id) : {}));
  useOnChange(job, reload);
  const children = new Map(steps?.items.flatMap((step) => (step.sort === "call" && step.child_id !== null ? [[step.child_id, step.child_state]] : [])));
  if (!isLinked && !job.parent && children.size === 0) return null;

  const childrenIn = (state: State) => {
    const ids = [...children].flatMap(([id, found]) => (found === state ? [id] : []));
    const links = ids.map((id) => <span class="listed" key={id}><JobLink id={id} /></span>);
    return ids.length === 0 ? null : <>{links}{steps?.next && <div class="muted small">of the steps shown</div>}</>;
  };
  const related = (filter: string, key: string | null, parts: Record<string, Count> | undefined, what: string) =>
    key && (
      <>
        <a href={href("jobs", { [filter]: key })}><code>{key}</code></a>
        {parts && <div class="muted small">{tally(parts, what)}</div>}
      </>
    );
  return (
    <section class="card" aria-label="Related jobs">
      <h2>Related jobs</h2>
      <Failure error={error} />
      <Facts
        facts={[
          ["Parent", job.parent && <><JobLink {...job.parent} /><div class="muted small">{job.parent.kind}</div></>],
          ...STATES_BY_URGENCY.map((state): Fact => [`Children ${state}`, childrenIn(state)]),
          ["Line", related("serial_key", job.serial_key, counts?.line, "other pending jobs")],
          ["Group", related("group_key", job.group_key, counts?.group, "members")],
          ["After group", related("group_key", job.after_group, counts?.after_group, "members")],
        ]}
      />
    </section>
  );
}

function tally(parts: Record<string, Count>, what: string): string {
  const found = Object.entries(parts).filter(([, jobs]) => jobs.count > 0);
  return found.length === 0 ? `no ${what}` : `${what}: ${found.map(([part, jobs]) => `${count(jobs)} ${part}`).join(", ")}`;
}
