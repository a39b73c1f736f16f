-- Once a lease has lapsed, another job may have taken its place in the queue's limit or in its line.
(lease_until >= {now} OR NOT (limited OR serial_key IS NOT NULL))
