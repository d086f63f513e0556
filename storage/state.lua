return describe(open_log())
