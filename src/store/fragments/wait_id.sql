-- Names the wait called step among all that its job ever has, however often its row moves.
json_array(step.round, step.rewinds, step.branch, step.name, step.nth)
