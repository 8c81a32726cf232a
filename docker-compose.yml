# The whole stack on one machine: docker compose up --build --wait
# docs/fleet/deploying.md says how to get a token, use your own map and change settings.
# docs/code/contributing.md says how to run the tests.
name: flagfall

x-confined: &confined
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-healthy: &healthy
  condition: service_healthy
x-finished: &finished
  condition: service_completed_successfully

x-checks: &checks
  interval: 15s
  timeout: 10s
  start_period: 2m
  start_interval: 2s

# Each service ignores the settings that it has no use for.
x-settings: &settings
  # Ports are published on loopback alone. Whatever opens them to a network has to end TLS.
  FLAGFALL_TLS_ENDS_IN_FRONT: "true"
  FLAGFALL_JWT_SECRET_FILE: /var/lib/flagfall/secrets/jwt-secret
  FLAGFALL_POSTGRES_URL_FILE: /var/lib/flagfall/secrets/postgres-url
  FLAGFALL_REDIS_ADDRESS: redis:6379
  FLAGFALL_KAFKA_BROKERS: kafka:9092
  FLAGFALL_OSRM_URL: ${FLAGFALL_OSRM_URL-http://osrm:5000}
  FLAGFALL_TRAVEL_TIMES_FILE: ${FLAGFALL_TRAVEL_TIMES_FILE-/var/lib/flagfall/maps/travel-times}
  FLAGFALL_RIDE_ADDRESS: ride:7400
  FLAGFALL_TRAIL_WRITER: trail-writer:7403
  FLAGFALL_TRAIL_DIR: /var/lib/flagfall/trails
  FLAGFALL_PUBLIC_URL: ${FLAGFALL_PUBLIC_URL:-http://127.0.0.1:${HTTP_PORT:-8080}}

x-own-settings: &own-settings
  - path: ${SETTINGS_FILE:-flagfall.env}
    required: false

x-flagfall: &flagfall
  <<: *confined
  build: {context: ., target: flagfall}
  environment: *settings
  env_file: *own-settings
  volumes: ["secrets:/var/lib/flagfall/secrets:ro", "maps:/var/lib/flagfall/maps:ro"]

x-service: &service
  <<: *flagfall
  restart: unless-stopped
  stop_grace_period: 30s

services:
  # Makes the token key and PostgreSQL's password, the first time. So there is no default to guess.
  secrets:
    <<: *confined
    build: {context: ., target: flagfall}
    command: [make-secrets, /var/lib/flagfall/secrets]
    volumes: ["secrets:/var/lib/flagfall/secrets"]

  postgres:
    image: postgres:18.6-trixie
    restart: unless-stopped
    command: [postgres, --max_connections=400, --jit=off]
    shm_size: 256m
    environment:
      POSTGRES_USER: flagfall
      POSTGRES_PASSWORD_FILE: /var/lib/flagfall/secrets/postgres-password
    volumes: ["postgres:/var/lib/postgresql", "secrets:/var/lib/flagfall/secrets:ro"]
    depends_on: {secrets: *finished}
    healthcheck:
      <<: *checks
      # By TCP, because the server that makes the database listens only on a socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=flagfall]

  redis:
    image: redis:8.8.0-trixie
    restart: unless-stopped
    # All that Flagfall keeps in Redis can be lost.
    command: [redis-server, --save, ""]
    healthcheck:
      <<: *checks
      test: [CMD, redis-cli, ping]

  kafka:
    image: apache/kafka:4.1.2
    restart: unless-stopped
    stop_grace_period: 30s
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://127.0.0.1:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@127.0.0.1:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_GROUP_MIN_SESSION_TIMEOUT_MS: 1000
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      <<: *checks
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "kafka:9092"]
      # Each check starts Java.
      interval: 1m
      timeout: 30s

  osrm:
    <<: *confined
    build: {context: ., target: flagfall-osrm}
    restart: unless-stopped
    # Without FLAGFALL_MAP, it serves the generated city.
    command: [serve-map, /mnt/map, "${FLAGFALL_MAP:-}"]
    volumes:
      - maps:/var/lib/flagfall/maps
      - &map-file
        type: bind
        source: ${FLAGFALL_MAP:-/dev/null}
        target: /mnt/map
        read_only: true
        bind: {create_host_path: false}
    tmpfs: [/tmp]
    healthcheck:
      <<: *checks
      test: [CMD, http-ok, "5000", "/nearest/v1/car/0,0"]
      start_period: 30m # A large map takes long to prepare.

  # Runs at each `up`, and does nothing unless the map has changed. The services take up its file as they run.
  travel-times:
    <<: *confined
    build: {context: ., target: flagfall}
    working_dir: /var/lib/flagfall/maps
    command: [flagfall, travel-times, --osrm=current/map.osrm, --out=/var/lib/flagfall/maps/travel-times]
    volumes: ["maps:/var/lib/flagfall/maps"]
    depends_on: {osrm: *healthy}

  migrate:
    <<: *flagfall
    command: [flagfall-ride, --migrate-only]
    depends_on: {postgres: *healthy}

  # The addresses and the street map. It too does nothing unless the map has changed.
  import-map:
    <<: *confined
    build: {context: ., target: flagfall-importer}
    environment: {FLAGFALL_POSTGRES_URL_FILE: /var/lib/flagfall/secrets/postgres-url}
    command: [import-served-map]
    volumes: ["secrets:/var/lib/flagfall/secrets:ro", "maps:/var/lib/flagfall/maps:ro", *map-file]
    tmpfs: [/tmp]
    depends_on: {migrate: *finished, osrm: *healthy}

  ride:
    <<: *service
    command: [flagfall-ride, "--listen=0.0.0.0:7400", "--metrics-listen=0.0.0.0:9400"]
    ports: ["127.0.0.1:${RIDE_PORT-7400}:7400"]
    depends_on: {migrate: *finished, redis: *healthy, kafka: *healthy, osrm: *healthy}
    healthcheck:
      <<: *checks
      test: [CMD, http-ok, "9400", /readyz]

  location-gateway:
    <<: *service
    command: [flagfall-location-gateway, "--listen=0.0.0.0:7401", "--metrics-listen=0.0.0.0:9401"]
    ports: ["127.0.0.1:${GATEWAY_PORT-7401}:7401"]
    depends_on: {ride: *healthy}
    healthcheck:
      <<: *checks
      test: [CMD, http-ok, "9401", /readyz]

  matching:
    <<: *service
    command: [flagfall-matching, "--listen=0.0.0.0:7402", "--metrics-listen=0.0.0.0:9402"]
    depends_on: {ride: *healthy, travel-times: *finished}
    healthcheck:
      <<: *checks
      test: [CMD, http-ok, "9402", /readyz]

  trail-writer:
    <<: *service
    command: [flagfall-trail-writer, "--listen=0.0.0.0:7403", "--metrics-listen=0.0.0.0:9403"]
    volumes: ["secrets:/var/lib/flagfall/secrets:ro", "trails:/var/lib/flagfall/trails"]
    depends_on: {secrets: *finished, kafka: *healthy}
    healthcheck:
      <<: *checks
      test: [CMD, http-ok, "9403", /readyz]

  # flagfall-http, by the name that a local stack's status gives it.
  envoy:
    <<: *confined
    build: {context: ., target: flagfall-http}
    restart: unless-stopped
    environment:
      FLAGFALL_TLS_ENDS_IN_FRONT: "true"
      # A proxy on this machine comes from the gateway of Docker's network, which is in one of these.
      FLAGFALL_TRUSTED_PROXIES: ${FLAGFALL_TRUSTED_PROXIES-172.16.0.0/12,192.168.0.0/16}
    ports: ["127.0.0.1:${HTTP_PORT-8080}:8080"]
    depends_on:
      ride: *healthy
      location-gateway: *healthy
      import-map: {<<: *finished, required: false}
    healthcheck:
      <<: *checks
      test: [CMD, http-ok, "8080", /healthz]

  # docker compose --env-file deploy/compose/test.env --profile test run --build --rm tests
  tests:
    profiles: [test]
    build: {context: ., target: flagfall-tests}
    command: [--numprocesses=4, --dist=loadfile, -m, not long]
    env_file: *own-settings
    environment:
      FLAGFALL_TEST_RIDE: ride:7400
      FLAGFALL_TEST_GATEWAY: location-gateway:7401
      FLAGFALL_TEST_MATCHING: matching:7402
      FLAGFALL_TEST_TRAIL_WRITER: trail-writer:7403
      FLAGFALL_TEST_RIDE_METRICS: http://ride:9400
      FLAGFALL_TEST_GATEWAY_METRICS: http://location-gateway:9401
      FLAGFALL_TEST_MATCHING_METRICS: http://matching:9402
      FLAGFALL_TEST_TRAIL_WRITER_METRICS: http://trail-writer:9403
      FLAGFALL_TEST_HTTP: http://envoy:8080
      FLAGFALL_TEST_REDIS: redis:6379
      FLAGFALL_TEST_KAFKA: kafka:9092
      FLAGFALL_TEST_OSRM: ${FLAGFALL_OSRM_URL-http://osrm:5000}
      FLAGFALL_TEST_TRAILS: /var/lib/flagfall/trails
      FLAGFALL_TEST_POSTGRES_FILE: /var/lib/flagfall/secrets/postgres-url
      FLAGFALL_TEST_JWT_SECRET_FILE: /var/lib/flagfall/secrets/jwt-secret
    volumes: ["secrets:/var/lib/flagfall/secrets:ro", "trails:/var/lib/flagfall/trails:ro"]
    depends_on: {envoy: *healthy, matching: *healthy, trail-writer: *healthy}

volumes:
  secrets:
  postgres:
  kafka:
  maps:
  trails:
