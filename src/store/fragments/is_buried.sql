-- The claim's run is known to be over: see lapse_claims.sql.
(claimed_by GLOB '*.deploy' OR claimed_by GLOB '*.death')
