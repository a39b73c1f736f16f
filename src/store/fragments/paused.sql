EXISTS (SELECT 1 FROM {rules} WHERE rule.paused)
