# Mosquitto, the platform and a container for each agent. docs/compose.md explains the settings.
name: nashwire

x-confined: &confined
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: {driver: json-file, options: {max-size: 1m, max-file: "2"}}

x-python: &python
  <<: *confined
  image: ${NASHWIRE_IMAGE:-nashwire:local}
  pull_policy: never

# Each agent runs as a user of its own, who can read only that agent's login. None restarts by itself.
x-agent: &agent
  <<: *python
  entrypoint: nashwire agent --stay --broker mqtt://broker:1883 --heartbeat /tmp/heartbeat
  volumes: ["logins:/logins:ro"]
  networks: [agents]
  depends_on: [platform]
  healthcheck:
    test: find /tmp/heartbeat -mmin -0.2 | grep -q .
    interval: 15s
    start_period: 120s

x-pursuit-agent: &pursuit-agent
  <<: *agent
  deploy: {replicas: "${NASHWIRE_PURSUIT:-1}"}

x-soccer-agent: &soccer-agent
  <<: *agent
  deploy: {replicas: "${NASHWIRE_SOCCER:-1}"}

x-teams-agent: &teams-agent
  <<: *agent
  deploy: {replicas: "${NASHWIRE_TEAMS:-0}"}

services:
  # Makes the logins at the first start, copies the broker's settings, and exits. It is root only to give each file to
  # its user, whatever the checkout's umask was.
  logins:
    <<: *python
    build:
      context: .
      args:
        PYTHON_IMAGE: ${NASHWIRE_PYTHON_IMAGE:-python:3.11-slim-bookworm}
    user: "0"
    cap_add: [CHOWN, DAC_READ_SEARCH]
    network_mode: none
    volumes: ["logins:/logins", "./broker/nashwire_broker/mosquitto.conf:/mosquitto.conf:ro,z"]
    entrypoint: nashwire login --folder /logins --broker-uid 1883 --settings /mosquitto.conf
    command: >-
      platform=10001 health=1883
      pursuit/pursuer-1=11001 pursuit/pursuer-2=11002 pursuit/pursuer-3=11003 pursuit/evader=11004
      soccer/left-1=12001 soccer/left-2=12002 soccer/left-3=12003 soccer/left-4=12004 soccer/left-5=12005
      soccer/left-6=12006 soccer/left-7=12007 soccer/left-8=12008 soccer/left-9=12009 soccer/left-10=12010
      soccer/left-11=12011 soccer/right-1=12012 soccer/right-2=12013 soccer/right-3=12014 soccer/right-4=12015
      soccer/right-5=12016 soccer/right-6=12017 soccer/right-7=12018 soccer/right-8=12019 soccer/right-9=12020
      soccer/right-10=12021 soccer/right-11=12022
      teams/pursuer-1=13001 teams/pursuer-2=13002 teams/pursuer-3=13003
      teams/pursuer-4=13004 teams/pursuer-5=13005 teams/pursuer-6=13006
      teams/evader-1=13007 teams/evader-2=13008 teams/evader-3=13009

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
    <<: *python
    command: >-
      platform --mode realtime --repeat --keep 20
      pursuit-scattered --arena pursuit --enabled 1
      soccer-learning --arena soccer --enabled 1
      pursuit-teams --arena teams --enabled ${NASHWIRE_TEAMS:-0}
      --broker mqtt://broker:1883 --login /logins/platform.login
      --host 0.0.0.0 --published-on ${NASHWIRE_BIND:-127.0.0.1}:${NASHWIRE_PORT:-8000}
    environment:
      NASHWIRE_TOKEN: ${NASHWIRE_TOKEN:-}
    restart: unless-stopped
    ports: ["${NASHWIRE_BIND:-127.0.0.1}:${NASHWIRE_PORT:-8000}:8000"]
    volumes: ["data:/data", "logins:/logins:ro"]
    depends_on: [broker]
    healthcheck:
      test:
        - CMD
        - bash
        - -c
        - exec 3<>/dev/tcp/127.0.0.1/8000 && printf 'GET /health HTTP/1.0\r\nHost:localhost\r\n\r\n' >&3 && grep -q '"ok"' <&3
      interval: 5s
      start_period: 60s

  pursuer-1:
    <<: *pursuit-agent
    hostname: pursuer-1
    user: "11001:11001"
    command: pursuer-1 --arena pursuit --login /logins/pursuit.pursuer-1.login

  pursuer-2:
    <<: *pursuit-agent
    hostname: pursuer-2
    user: "11002:11002"
    command: pursuer-2 --arena pursuit --login /logins/pursuit.pursuer-2.login

  pursuer-3:
    <<: *pursuit-agent
    hostname: pursuer-3
    user: "11003:11003"
    command: pursuer-3 --arena pursuit --login /logins/pursuit.pursuer-3.login

  evader:
    <<: *pursuit-agent
    hostname: evader
    user: "11004:11004"
    command: evader --arena pursuit --login /logins/pursuit.evader.login

  left-1:
    <<: *soccer-agent
    hostname: left-1
    user: "12001:12001"
    command: left-1 --arena soccer --login /logins/soccer.left-1.login

  left-2:
    <<: *soccer-agent
    hostname: left-2
    user: "12002:12002"
    command: left-2 --arena soccer --login /logins/soccer.left-2.login

  left-3:
    <<: *soccer-agent
    hostname: left-3
    user: "12003:12003"
    command: left-3 --arena soccer --login /logins/soccer.left-3.login

  left-4:
    <<: *soccer-agent
    hostname: left-4
    user: "12004:12004"
    command: left-4 --arena soccer --login /logins/soccer.left-4.login

  left-5:
    <<: *soccer-agent
    hostname: left-5
    user: "12005:12005"
    command: left-5 --arena soccer --login /logins/soccer.left-5.login

  left-6:
    <<: *soccer-agent
    hostname: left-6
    user: "12006:12006"
    command: left-6 --arena soccer --login /logins/soccer.left-6.login

  left-7:
    <<: *soccer-agent
    hostname: left-7
    user: "12007:12007"
    command: left-7 --arena soccer --login /logins/soccer.left-7.login

  left-8:
    <<: *soccer-agent
    hostname: left-8
    user: "12008:12008"
    command: left-8 --arena soccer --login /logins/soccer.left-8.login

  left-9:
    <<: *soccer-agent
    hostname: left-9
    user: "12009:12009"
    command: left-9 --arena soccer --login /logins/soccer.left-9.login

  left-10:
    <<: *soccer-agent
    hostname: left-10
    user: "12010:12010"
    command: left-10 --arena soccer --login /logins/soccer.left-10.login

  left-11:
    <<: *soccer-agent
    hostname: left-11
    user: "12011:12011"
    command: left-11 --arena soccer --login /logins/soccer.left-11.login

  right-1:
    <<: *soccer-agent
    hostname: right-1
    user: "12012:12012"
    command: right-1 --arena soccer --login /logins/soccer.right-1.login

  right-2:
    <<: *soccer-agent
    hostname: right-2
    user: "12013:12013"
    command: right-2 --arena soccer --login /logins/soccer.right-2.login

  right-3:
    <<: *soccer-agent
    hostname: right-3
    user: "12014:12014"
    command: right-3 --arena soccer --login /logins/soccer.right-3.login

  right-4:
    <<: *soccer-agent
    hostname: right-4
    user: "12015:12015"
    command: right-4 --arena soccer --login /logins/soccer.right-4.login

  right-5:
    <<: *soccer-agent
    hostname: right-5
    user: "12016:12016"
    command: right-5 --arena soccer --login /logins/soccer.right-5.login

  right-6:
    <<: *soccer-agent
    hostname: right-6
    user: "12017:12017"
    command: right-6 --arena soccer --login /logins/soccer.right-6.login

  right-7:
    <<: *soccer-agent
    hostname: right-7
    user: "12018:12018"
    command: right-7 --arena soccer --login /logins/soccer.right-7.login

  right-8:
    <<: *soccer-agent
    hostname: right-8
    user: "12019:12019"
    command: right-8 --arena soccer --login /logins/soccer.right-8.login

  right-9:
    <<: *soccer-agent
    hostname: right-9
    user: "12020:12020"
    command: right-9 --arena soccer --login /logins/soccer.right-9.login

  right-10:
    <<: *soccer-agent
    hostname: right-10
    user: "12021:12021"
    command: right-10 --arena soccer --login /logins/soccer.right-10.login

  right-11:
    <<: *soccer-agent
    hostname: right-11
    user: "12022:12022"
    command: right-11 --arena soccer --login /logins/soccer.right-11.login

  teams-pursuer-1:
    <<: *teams-agent
    hostname: teams-pursuer-1
    user: "13001:13001"
    command: pursuer-1 --arena teams --login /logins/teams.pursuer-1.login

  teams-pursuer-2:
    <<: *teams-agent
    hostname: teams-pursuer-2
    user: "13002:13002"
    command: pursuer-2 --arena teams --login /logins/teams.pursuer-2.login

  teams-pursuer-3:
    <<: *teams-agent
    hostname: teams-pursuer-3
    user: "13003:13003"
    command: pursuer-3 --arena teams --login /logins/teams.pursuer-3.login

  teams-pursuer-4:
    <<: *teams-agent
    hostname: teams-pursuer-4
    user: "13004:13004"
    command: pursuer-4 --arena teams --login /logins/teams.pursuer-4.login

  teams-pursuer-5:
    <<: *teams-agent
    hostname: teams-pursuer-5
    user: "13005:13005"
    command: pursuer-5 --arena teams --login /logins/teams.pursuer-5.login

  teams-pursuer-6:
    <<: *teams-agent
    hostname: teams-pursuer-6
    user: "13006:13006"
    command: pursuer-6 --arena teams --login /logins/teams.pursuer-6.login

  teams-evader-1:
    <<: *teams-agent
    hostname: teams-evader-1
    user: "13007:13007"
    command: evader-1 --arena teams --login /logins/teams.evader-1.login

  teams-evader-2:
    <<: *teams-agent
    hostname: teams-evader-2
    user: "13008:13008"
    command: evader-2 --arena teams --login /logins/teams.evader-2.login

  teams-evader-3:
    <<: *teams-agent
    hostname: teams-evader-3
    user: "13009:13009"
    command: evader-3 --arena teams --login /logins/teams.evader-3.login

volumes:
  data:
  logins:

networks:
  agents: {internal: true}  # it leads to the broker, and neither to the API nor to the internet
