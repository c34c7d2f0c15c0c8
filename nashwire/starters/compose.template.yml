# Plays scenario.toml in real time, with a container for each agent. After an edit: docker compose restart
# The image comes from `docker compose build` in a checkout of nashwire.

x-confined: &confined
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: {driver: json-file, options: {max-size: 1m, max-file: "2"}}

x-python: &python
  <<: *confined
  image: ${NASHWIRE_IMAGE:-nashwire:local}
  pull_policy: never

x-study: &study
  <<: *python
  # For files that only their group may read: the group of this folder, and root, which is yours under rootless Docker.
  group_add: ["${NASHWIRE_GROUP:-FOLDER_GID}", root]

x-agent: &agent
  <<: *study
  entrypoint: nashwire agent --stay --broker mqtt://broker:1883 --heartbeat /tmp/heartbeat
  volumes: ["logins:/logins:ro", ".:/study:ro,z"]
  networks: [agents]
  depends_on: [platform]
  healthcheck:
    test: find /tmp/heartbeat -mmin -0.2 | grep -q .
    interval: 15s
    start_period: 120s

volumes:
  data:
  logins:

networks:
  agents: {internal: true}  # it leads to the broker, and neither to the API nor to the internet

services:
  logins:
    <<: *python
    user: "0"
    cap_add: [CHOWN, DAC_READ_SEARCH]
    network_mode: none
    volumes: ["logins:/logins", "./mosquitto.conf:/mosquitto.conf:ro,z"]
    entrypoint: nashwire login --folder /logins --broker-uid 1883 --settings /mosquitto.conf
    command: >-
      platform=10001 health=1883
      HOLDERS

  broker:
    <<: *confined
    image: ${NASHWIRE_MOSQUITTO_IMAGE:-eclipse-mosquitto:2.0.22}
    user: "1883:1883"
    entrypoint: mosquitto -c /logins/mosquitto.conf
    restart: unless-stopped
    ports: ["${NASHWIRE_MQTT_BIND:-127.0.0.1}:${NASHWIRE_MQTT_PORT:-1883}:1883"]
    volumes: ["logins:/logins:ro"]
    networks: [default, agents]
    depends_on:
      logins: {condition: service_completed_successfully}
    healthcheck:
      test: mosquitto_sub -h 127.0.0.1 -u health -P "$$(cut -d':' -f2 /logins/health.login)" -t '$$SYS/broker/uptime' -E -W 3
      interval: 5s

  platform:
    <<: *study
    command: >-
      platform /study/scenario.toml --arena GAME --mode realtime --repeat --keep 20
      --broker mqtt://broker:1883 --login /logins/platform.login
      --host 0.0.0.0 --published-on ${NASHWIRE_BIND:-127.0.0.1}:${NASHWIRE_PORT:-8000}
    environment:
      NASHWIRE_TOKEN: ${NASHWIRE_TOKEN:-}
    restart: unless-stopped
    ports: ["${NASHWIRE_BIND:-127.0.0.1}:${NASHWIRE_PORT:-8000}:8000"]
    volumes: ["data:/data", "logins:/logins:ro", ".:/study:ro,z"]
    depends_on: [broker]
    healthcheck:
      test:
        - CMD
        - bash
        - -c
        - exec 3<>/dev/tcp/127.0.0.1/8000 && printf 'GET /health HTTP/1.0\r\nHost:localhost\r\n\r\n' >&3 && grep -q '"ok"' <&3
      interval: 5s
      start_period: 60s
