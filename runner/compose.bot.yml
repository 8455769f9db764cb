# The bot, on SQLite. docs/bot.md explains the variables.
#
#   docker compose -f runner/compose.bot.yml up --build
name: glovebox-bot

services:
  bot:
    # For a release, set this to its image and leave out --build.
    image: ${GLOVEBOX_IMAGE:-glovebox-bot:dev}
    build:
      context: ..
      args:
        BOT: "true"
    entrypoint: [glovebox-bot]
    command: [serve]
    init: true # reaps the helpers that git leaves behind
    restart: unless-stopped
    stop_grace_period: 6m # runs under way get five minutes to finish
    ports:
      - 127.0.0.1:8080:8080 # plain HTTP, for a reverse proxy or a tunnel on this machine
    environment:
      GLOVEBOX_DATA_DIR: /data
      GLOVEBOX_OWNERS: ${GLOVEBOX_OWNERS:?name the accounts to serve, separated by commas}
      # These pass through from your shell, or from runner/.env. Add any other that you need, such as a proxy's or a mirror's.
      GLOVEBOX_PUBLIC_URL:
      GLOVEBOX_WORKERS:
      GLOVEBOX_DATABASE_URL:
      GLOVEBOX_LEASE:
      GLOVEBOX_RETRY_DELAY:
      GLOVEBOX_POLL_INTERVAL:
      GLOVEBOX_GITHUB_URL:
      GLOVEBOX_GITHUB_API_URL:
      GLOVEBOX_APP_ID:
      GLOVEBOX_WEBHOOK_SECRET:
      GLOVEBOX_CLIENT_ID:
      GLOVEBOX_CLIENT_SECRET:
      GLOVEBOX_REGISTRY_CREDENTIALS:
      GLOVEBOX_BASE_IMAGES:
      ANTHROPIC_API_KEY:
      CLAUDE_CODE_OAUTH_TOKEN:
      OPENAI_API_KEY:
      GEMINI_API_KEY:
      # For a cloud: see docs/providers.md.
      ANTHROPIC_WORKSPACE_ID:
      AWS_REGION:
      AWS_DEFAULT_REGION:
      AWS_BEARER_TOKEN_BEDROCK:
      AWS_ACCESS_KEY_ID:
      AWS_SECRET_ACCESS_KEY:
      AWS_SESSION_TOKEN:
      GOOGLE_CLOUD_PROJECT:
      GOOGLE_CLOUD_LOCATION:
      ANTHROPIC_VERTEX_PROJECT_ID:
      CLOUD_ML_REGION:
      ANTHROPIC_FOUNDRY_BASE_URL:
      ANTHROPIC_FOUNDRY_RESOURCE:
      ANTHROPIC_FOUNDRY_API_KEY:
      AZURE_OPENAI_ENDPOINT:
      AZURE_OPENAI_API_KEY:
      AZURE_TENANT_ID:
      AZURE_CLIENT_ID:
      AZURE_CLIENT_SECRET:
      # These are paths in the container: mount the files, or `docker compose cp` them to /data.
      GLOVEBOX_CONFIG:
      GLOVEBOX_PRIVATE_KEY_FILE:
      GOOGLE_APPLICATION_CREDENTIALS:
    volumes:
      - data:/data
      # Sandboxes are this container's siblings. The socket is root on the machine.
      - /var/run/docker.sock:/var/run/docker.sock

volumes:
  data:
