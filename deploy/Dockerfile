# From the clone's root: docker build -f deploy/Dockerfile -t tray-monitor .
FROM python:3.12-slim
COPY . /source
RUN pip install --no-cache-dir -c /source/requirements.lock /source \
    && rm -r /source \
    && useradd --system --create-home --home-dir /data monitor
USER monitor
ENV TRAY_MONITOR_HOME=/data
VOLUME /data
EXPOSE 8377
HEALTHCHECK CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8377/healthz')"]
CMD ["tray-monitor", "server", "run", "--host", "0.0.0.0"]
