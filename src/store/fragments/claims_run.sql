-- The id of the claim's run, with which that of each of its operations begins.
substr(claimed_by, 1, instr(claimed_by, '.') - 1)
