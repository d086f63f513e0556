-- Sets the key ARGV[1] for ARGV[2] ms, unless it is set. A full Redis needs its backup most.
pass_maxmemory()
return { redis.call('SET', ARGV[1], '1', 'NX', 'PX', ARGV[2]) and 'ok' or 'taken' }
