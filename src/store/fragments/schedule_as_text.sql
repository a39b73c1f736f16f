-- The columns of a schedule that take any value, as text of a length that can be shown. Only a bad row's are altered.
substr(iif(typeof(cron) = 'blob', quote(substr(cron, 1, 100)), cron), 1, 1000) AS cron,
substr(iif(typeof(timezone) = 'blob', quote(substr(timezone, 1, 100)), timezone), 1, 1000) AS timezone,
substr(iif(typeof(kind) = 'blob', quote(substr(kind, 1, 100)), kind), 1, 1000) AS kind,
substr(iif(typeof(queue) = 'blob', quote(substr(queue, 1, 100)), queue), 1, 1000) AS queue
