-- They are left looking changed, so their own children follow.
WITH {changed}
UPDATE d1q_jobs SET
  state = 'cancelled', error = 'cancelled with its parent', finished_at = {now}, seen_state = 'pending',
  {called_off}, version = min(version + 1, 9007199254740991)
WHERE id IN (
  SELECT child.value FROM changed CROSS JOIN d1q_jobs AS parent ON parent.id = changed.id
  CROSS JOIN json_each((SELECT json_group_array(child_id) FROM ({own_children}))) AS child
  WHERE parent.state = 'cancelled'
)
