# Redis for `skillarena run --queue` and `skillarena worker`; see docs/workers.md.
services:
  redis:
    image: redis:7-alpine
    restart: unless-stopped
    command:
      - redis-server
      - --requirepass
      - ${SKILLARENA_QUEUE_PASSWORD:?set it to a long random password}
      # Finished trials wait here until the coordinator has stored them.
      - --appendonly
      - "yes"
      - --maxmemory-policy
      - noeviction
    ports:
      - ${SKILLARENA_QUEUE_BIND:-127.0.0.1}:6379:6379
    volumes:
      - queue:/data

volumes:
  queue:
