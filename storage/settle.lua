-- Does nothing, so that running it as a replicated script only waits.
return {}
