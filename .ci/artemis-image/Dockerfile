# Stands in for apache/artemis where no image can be pulled. Like that one, it runs the real
# distribution unprivileged, and creates a stock instance from two variables on its first start.
FROM local/jre
COPY distribution /opt/artemis
RUN mkdir /instance && chown 1001 /instance
USER 1001
VOLUME /instance
WORKDIR /instance
EXPOSE 5672 61613 61616
CMD test -d etc || /opt/artemis/bin/artemis create --silent --require-login \
      --user "$ARTEMIS_USER" --password "$ARTEMIS_PASSWORD" . && exec bin/artemis run
