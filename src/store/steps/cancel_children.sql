-- They are left looking changed, so their own children follow.
WITH {changed}
UPDATE d1q_jobs SET error = {with_its_parent}, {ended_by_hand}
WHERE id IN (
  SELECT child.value FROM changed CROSS JOIN d1q_jobs AS parent ON parent.id = changed.id
  CROSS JOIN json_each((SELECT json_group_array(child_id) FROM ({own_children}))) AS child
  WHERE parent.state = 'cancelled'
)
