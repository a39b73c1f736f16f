-- Whether the Worker that signs as ?2 declared this row: it has the same name, or neither has one and they share a kind.
(declared_by = ?2 OR unicode(declared_by) = 91 AND unicode(?2) = 91 AND EXISTS (
  SELECT 1 FROM json_each(declared_by) AS theirs CROSS JOIN json_each(?2) AS mine WHERE theirs.value = mine.value
))
