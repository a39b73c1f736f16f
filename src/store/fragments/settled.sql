-- Assignments that every settle makes.
version = version + 1, claim_token = held.claim_token
