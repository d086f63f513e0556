-- A write that always happens. WAIT covers only the writes of its own
-- connection, and a retry that finds its work done has made none.
-- Answers with the number of replicas heard from in the last two seconds.
pass_maxmemory()
redis.call('INCR', key('barrier'))
return select(2, string.gsub(redis.call('INFO', 'replication'), 'state=online,offset=%d+,lag=[01]%D', ''))
