<?xml version="1.0" encoding="UTF-8"?>
<!-- What "auto" stands for, and the bootstrap stack of a site file that gives none.
     Stacks are written in the short form, and some rule must match every request. -->
<site version="1">
  <bootstrap> <tls/> <tcp/> </bootstrap>
  <rule channel="data" use="shm tls/tcp tls/relay"/>
  <rule channel="control" use="shm tls/tcp tls/relay"/>
</site>
