;;; Time in the calls themselves, waits apart.

(deffunction messages (?place)
   (+ (of ?place sends) (of ?place receives)))

(deffunction size (?place)
   (ratio (of ?place bytes) (if-else (> (messages ?place) 0) (messages ?place) (of ?place count))))

(deffunction useful-calls "Polls that find nothing are left out." (?place)
   (if-else (> (messages ?place) 0) (min (messages ?place) (of ?place count)) (of ?place count)))

(deffunction small-cause "Many small messages, in the terms of the program's pattern." ()
   (if (any-factp ((?p pattern)) (eq ?p:name master-worker)) then (return small-tasks))
   (if (any-factp ((?p pattern)) (eq ?p:name pipeline)) then (return fine-handoffs))
   (if-else (any-factp ((?g graph)) (and (= ?g:degree 1) (> ?g:followers 0) (> ?g:turns 0.9) (> ?g:awaited 0.55)))
      round-trips small-messages))

(deffunction waits-unseen "Whether its time may be a wait: for a partner that queues for a core, or that is cut off."
   (?place)
   (do-for-fact ((?run run)) TRUE
      (and (or (crowded) (eq ?run:cut nodes) (and (eq ?run:cut time) (<= (calls-each ?place) 2)))
           (< (size ?place) ?*big*)
           (or (> (size ?place) ?*small*) (< (useful-calls ?place) (max ?*many* (* 4 ?run:pieces)))))))

(defrule sleepy-polls "What has come lies there until the sleep is over, which counts as the poll's own time."
   (declare (salience (+ ?*explain* 1)))
   ?place <- (place (cause none) (time ?time&:(> ?time 0)) (dozed ?dozed&:(> ?dozed (* 0.8 ?time))) (count ?count))
   (test (> (/ ?dozed ?count) 20e-6))
   =>
   (modify ?place (cause sleepy-polls)))

(defrule messages
   (declare (salience ?*explain*))
   ?place <- (place (cause none) (kind message|one-sided))
   (test (and (> (messages ?place) 0) (not (waits-unseen ?place))))
   =>
   (modify ?place (cause
      (if (>= (size ?place) ?*big*) then big-messages
       else (if (> (of ?place count) (max ?*many* (* 10 (messages ?place)))) then frequent-calls
       else (if-else (and (<= (size ?place) ?*small*) (>= (messages ?place) ?*many*)) (small-cause) slow-messages))))))

(defrule polling
   (declare (salience ?*explain*))
   (coverage (messages ?messages))
   (run (collectives ?collectives))
   ?place <- (place (cause none) (kind message|other) (sends 0) (receives 0) (name ?name)
                    (count ?count&:(> ?count (max ?*many* (* 10 ?messages)))))
   (test (not (and (str-index "_Wait" ?name) (<= ?count ?collectives))))
   =>
   (modify ?place (cause frequent-calls)))

(defrule completion "A call that only posts, completes or synchronizes serves the costliest messages of its kind."
   (declare (salience (- ?*explain* 1)))
   (place (cause ?cause&~none&~frequent-calls&~sleepy-polls) (kind ?kind&message|one-sided) (lost ?most))
   (not (place (cause ~none&~frequent-calls&~sleepy-polls) (kind ?kind) (lost ?more&:(> ?more ?most))))
   ?place <- (place (cause none) (kind ?kind) (sends 0) (receives 0))
   =>
   (modify ?place (cause ?cause)))

(defrule collectives
   (declare (salience ?*explain*))
   ?place <- (place (cause none) (kind barrier|collective))
   (test (not (waits-unseen ?place)))
   =>
   (modify ?place (cause collectives)))

(defrule repeated-setup
   (declare (salience ?*explain*))
   ?place <- (place (cause none) (kind setup))
   (test (>= (calls-each ?place) 10))
   =>
   (modify ?place (cause repeated-setup)))

(defrule tight-loop "The moments between a loop's calls are no work to balance: they go with the calls,
   unless samples show a routine that makes them far longer on some nodes."
   (declare (salience (- ?*explain* 1)))
   (place (cause ?cause&~none) (kind ~computing) (lost ?most))
   (not (place (cause ~none) (kind ~computing) (lost ?more&:(> ?more ?most))))
   ?place <- (place (cause none) (kind computing) (brief ?brief&:(> ?brief 0.9)) (lost ?lost&:(< 0 ?lost (* 4 ?most))))
   (test (not (and (sampled ?place) (eq (of ?place basis) excess) (overloaded ?place)
                   (>= (of ?place culprit-time) (* 2 (of ?place peer-time))))))   ; more than a slower core explains
   =>
   (modify ?place (cause ?cause)))

(deffunction traffic "What a place sends, or if it sends nothing, receives." (?place)
   (bind ?sends (> (of ?place sends) 0))
   (bind ?count (of ?place (if-else ?sends sends receives)))
   (str-cat (does (of ?place nodes) (if-else ?sends "sends " "receives ") (if-else ?sends "send " "receive "))
      (counted ?count (if-else (eq (of ?place kind) one-sided) "transfer" "message")) " there, of "
      (human-bytes (size ?place)) (if-else (> ?count 1) " on average." ".")))

(defrule tell-messages
   (declare (salience ?*tell*))
   ?place <- (place (leads yes) (nodes ?nodes)
                    (cause ?cause&small-messages|fine-handoffs|round-trips|big-messages|slow-messages))
   =>
   (bind ?words (switch ?cause
      (case small-messages then (create$ "many small messages" "gather them into a few large ones."))
      (case fine-handoffs then (create$ "hand-offs that are too fine" "pass on more work in each message."))
      (case round-trips then (create$ "round trips of small messages"
         "ask for more in each message, or send the next one before the answer has come."))
      (case big-messages then (create$ "big messages"
         (str-cat "send only what is needed, or compute while they travel" (mpi " (MPI_Isend, MPI_Irecv)") ".")))
      (default (create$ "moving messages"
         (str-cat "compute while they travel" (mpi " (MPI_Isend, MPI_Irecv)")
            (worded ", or use fewer nodes. tune/model has the network's speed."))))))
   (report ?place ?nodes (str-cat "is lost to " (nth$ 1 ?words) ", " (where ?place)) (traffic ?place) (nth$ 2 ?words)
      "net=ideal" "If messages took no time"))

(deffunction calling (?place)
   (str-cat (does (of ?place nodes) "calls" "each call") " it "
      (if-else (< (calls-each ?place) 1.5) "once" (counted (round (calls-each ?place)) "time"))
      (if-else (and (> (of ?place bytes) 0) (neq (of ?place cause) frequent-calls))
         (str-cat " with " (human-bytes (size ?place))) "")
      ", and a call takes " (human-time (ratio (of ?place time) (of ?place count))) " beside any waiting."))

(defrule tell-collectives
   (declare (salience ?*tell*))
   ?place <- (place (leads yes) (cause collectives) (nodes ?nodes) (kind ?kind))
   =>
   (bind ?alone (< (of ?place joined) (* 0.2 (of ?place lost))))
   (report ?place ?nodes (str-cat "is lost to the cost of collectives, " (where ?place)) (calling ?place)
      (if (eq ?kind barrier) then "take out the barriers that guard nothing."
       else (if-else (> (size ?place) ?*small*) "exchange less, or compute meanwhile with the non-blocking form."
          "join several into one, or call it only every few steps."))
      (if-else ?alone (skipped ?place) "net=ideal")
      (if-else ?alone "Without that call" "If these and all messages took no time")))

(defrule tell-repeated-setup
   (declare (salience ?*tell*))
   ?place <- (place (leads yes) (cause repeated-setup) (nodes ?nodes))
   =>
   (report ?place ?nodes (str-cat "is lost to making and freeing windows or communicators, " (where ?place))
      (calling ?place)
      "make them once, and use them again." "net=ideal" "If these and all messages took no time"))

(defrule tell-sleepy-polls
   (declare (salience ?*tell*))
   ?place <- (place (leads yes) (cause sleepy-polls) (nodes ?nodes) (dozed ?dozed) (count ?count))
   =>
   (report ?place ?nodes (str-cat "is lost to sleeping between polls, " (where ?place))
      (str-cat (does ?nodes "sleeps" "sleep") " for " (human-time (/ ?dozed ?count))
         " a poll on average, and what comes meanwhile is not seen until then.")
      (str-cat "wait in a call that blocks" (mpi " (MPI_Wait, MPI_Probe)") ", or sleep for less.")
      "net=ideal" "If what comes were seen at once"))

(defrule tell-frequent-calls "No trace shows whether a loop ends by its work, or by the clock."
   (declare (salience ?*tell*))
   ?place <- (place (leads yes) (cause frequent-calls) (nodes ?nodes))
   =>
   (bind ?finding (report ?place ?nodes (str-cat "is lost to calls that move nothing, " (where ?place)) (calling ?place)
      "call it less often. Recording makes such calls dearer: corrected/tune/diagnosis takes that out."
      "net=ideal" "If these and all messages took no time"))
   (modify ?finding (sure 0) (condition "at most, and nothing if their loop only lets time pass")))
