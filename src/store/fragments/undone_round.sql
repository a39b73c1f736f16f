-- The round whose steps the job may undo. One that has succeeded after all, or has begun another round, drops its undos.
iif(job.state = 'succeeded', NULL, {round})
