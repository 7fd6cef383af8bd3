#include "runtime/session/flight.h"

#include "runtime/optional/jansson.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <time.h>

static volatile sig_atomic_t was_signalled;

static void on_signal(int number) {
    (void)number;
    was_signalled = true;
}

static void describe_dump(struct output *output, const struct recorder *recorder) {
    time_t now = time(NULL);
    if (output->json) {
        json_lines_write(output->json,
                         jansson.json_pack("{ss sI sI sI sI}", "type", "dump", "number",
                                           (json_int_t)recorder->dump_count + 1, "time", (json_int_t)now,
                                           "overwritten", (json_int_t)recorder->overwritten, "removed_dumps",
                                           (json_int_t)recorder->removed_count));
        return;
    }
    char date[sizeof "2000-01-01 00:00:00 +0000"] = "";
    strftime(date, sizeof date, "%F %T %z", localtime(&now));
    FILE *stream = output->diagnostics->stream;
    fprintf(stream, "tapster: dump %u at %s; %" PRIu64 " earlier record%s overwritten",
            recorder->dump_count + 1, date, recorder->overwritten,
            recorder->overwritten == 1 ? " was" : "s were");
    if (recorder->removed_count)
        fprintf(stream, ", and the dumps up to %u were removed to save space", recorder->removed_count);
    fputc('\n', stream);
}

static void write_heading(void *data) {
    const struct flight *flight = data;
    struct output *output = flight->output;
    const struct recorder *recorder = output->stream->recorder;
    describe_dump(output, recorder);
    if (recorder->dump_error)
        report_note(output->diagnostics, (struct location){0},
                    "this dump is late, as it could not be written: %s", strerror(recorder->dump_error));
    if (flight->total_losses) {
        uint64_t counts[SESSION_LOSS_COUNT];
        flight->total_losses(flight->session, counts);
        report_losses(output->diagnostics, counts);
        if (output->json)
            write_json_losses(output->json, counts);
    }
    output_end_text(output);
    fflush(output->stream->file);
}

void flight_open(struct flight *flight) {
    struct recorder *recorder = flight->output->stream->recorder;
    if (!recorder)
        return;
    recorder->write_heading = write_heading;
    recorder->data = flight;
    const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigaction(SIGUSR1, &action, NULL);
    sigaction(SIGUSR2, &action, NULL);
    sigset_t both;
    sigemptyset(&both);
    sigaddset(&both, SIGUSR1);
    sigaddset(&both, SIGUSR2);
    sigprocmask(SIG_UNBLOCK, &both, NULL);
}

bool flight_take_signal(void) {
    return __atomic_exchange_n(&was_signalled, false, __ATOMIC_SEQ_CST);
}

bool flight_close(struct flight *flight) {
    struct recorder *recorder = flight->output->stream->recorder;
    if (!recorder)
        return true;
    flight->total_losses = NULL; /* the loss report is in the ring */
    recorder->is_dump_requested = false;
    output_flush(flight->output);
    recorder_dump(recorder);
    return !recorder->dump_error;
}
