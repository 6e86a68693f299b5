# Starting the back end may give its one message, which no test should catch.
suppressMessages(gpu_backend())
