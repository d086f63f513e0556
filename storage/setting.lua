-- Sets the setting ARGV[1] to ARGV[2] unless it is set, and answers with its value.
pass_maxmemory()
redis.call('HSETNX', key('settings'), ARGV[1], ARGV[2])
return { redis.call('HGET', key('settings'), ARGV[1]) }
