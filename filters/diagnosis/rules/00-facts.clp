;;; What the rules read (tune/facts) and what they answer with. aims-diagnose(1) tells how to add rules.
;;;
;;; Times are seconds, summed over nodes unless a slot says otherwise. Shares go from 0 to 1. A set of nodes is a
;;; string such as "0-3,8". A name or a site that is unknown is "".

(deftemplate run
   (slot nodes)                      ; how many
   (slot span)                       ; from the first event to the last, not summed
   (slot time)                       ; everything but setup and pauses: what percentages are of
   (slot exit-status (default "0"))  ; of the recorded command, as in `info`
   (slot setup)                      ; initializing, finalizing and spawning
   (slot paused)                     ; not recorded, after MPI_Pcontrol(0)
   (slot computing) (slot waiting) (slot transfer) (slot io)
   (slot sleeping (default 0))       ; the part of `computing` that is sleep: here and in places, the two count as one
   (slot off-cpu (default 0))        ; the part of `computing` in which threads had no processor
   (slot other)                      ; in calls that are neither MPI's nor PVM's
   (slot excused)                    ; the part of the waiting that is for other nodes' setup or pauses
   (slot monitoring)                 ; the part of the time that recording has added
   (slot queueing)                   ; ready to run, but without a core; 0 if unknown
   (slot yielding)                   ; the part of that in which the node's own threads had the core, at least
   (slot pieces)                     ; stretches of computing that last 1 ms or more
   (slot collectives)                ; calls of them
   (slot load-balance) (slot serialization)   ; as in tune/efficiency. They take a replay, if a rule names one.
   (slot unsampled (default ""))     ; why samples are missing for much of the computing, as in `info`
   (slot library)                    ; mpi or pvm
   (slot cut)                        ; no; time, in a window; or nodes, if some may be left out
   (slot throttled)                  ; yes if some regions were only counted
   (slot totals)                     ; yes if only each site's totals were recorded
   (slot gaps))                      ; yes if the trace lacks nodes

(deftemplate coverage "What the analysis could pair, and what it left out."
   (slot messages) (slot lone-messages) (slot lone-collectives)
   (slot unrecorded)                 ; messages whose other end lies in a pause, or before a window
   (slot backward)                   ; messages and collectives that end before they begin
   (slot damaged))

(deftemplate graph "Who sends to whom. A peer with under a twentieth of the messages of the main one is no partner."
   (slot talkers)                    ; nodes with a partner
   (slot links)                      ; partners, summed over nodes
   (slot degree)                     ; the most partners of one node
   (slot leaves)                     ; nodes with one partner
   (slot followers)                  ; nodes that receive before they send
   (slot forks)                      ; nodes with two or more partners beside the one that they follow
   (slot two-way)                    ; the share of links with messages both ways
   (slot turns)                      ; the share of messages that go the other way than the one before
   (slot awaited (default 1)))       ; and of those that are waited for. Of two that cross, at most one is.

(deftemplate hub "The node with the most partners."
   (slot node) (slot sends)
   (slot time) (slot waiting)        ; without a call that never returned
   (slot others-computing) (slot others-waiting)
   (slot start)                      ; from its setup to the first message that any other gets; not summed
   (slot tail))                      ; what passes between each other node's last send and the last of them all

(deftemplate servers "A few nodes that mostly wait for messages from many, in calls that the others do not make."
   (slot nodes) (slot waiting))

(deftemplate host "One of the eight most crowded hosts, and among equals the busiest."
   (slot rank) (slot name) (slot nodes)
   (slot crowd)                      ; the most nodes that lived there at once
   (slot cores)                      ; 0 if unknown
   (slot threads)                    ; of its nodes, in teams or that samples show at work
   (slot used)                       ; the share of the cores that its nodes have had; 0 if unknown
   (slot computing)                  ; a node's mean
   (slot hosts) (slot crowded-hosts)); in the whole run

(deftemplate kernel "The nodes with the most system time outside MPI and PVM."
   (slot nodes) (slot time) (slot computing)
   (slot routine (default "")) (slot routine-place (default ""))   ; if samples find half of that time in one
   (slot faults (default 0))         ; its page faults
   (slot threaded))                  ; yes if other threads of theirs were at work too

(deftemplate stop "The run did not finish."
   ;; cycle: the culprits wait for each other. death: they were not waiting. departure: they finished, and are
   ;; waited for. starvation: they wait, but for no node in particular. abort: they called MPI_Abort.
   ;; Five hold nobody up. dismissal: the program ended them itself. unrecorded: only the recording stopped.
   ;; exit: all ended by themselves, but none is seen to finalize. exchange: their messages were under way.
   ;; finalizing: they were killed while they finalized, and all others had finished.
   (slot kind)
   (slot culprits) (slot culprit-count)
   (slot victims)                    ; the other nodes that were waiting
   (slot ender) (slot call) (slot site)   ; in a dismissal, the node and the call that ended the first culprit
   (slot time)                       ; in waits that never ended
   (slot longest-wait)               ; of the other waits, for comparison; not summed
   (slot closed)                     ; when the last of the culprits began its call
   (slot since) (slot end))          ; when the first wait that never ended began, and when the run ended

(deftemplate stand "Where a node of a stopped run was last seen."
   (slot role)                       ; culprit (the first six) or victim (the first one)
   (slot order) (slot node) (slot call) (slot site)
   (slot inside)                     ; yes if the call never returned
   (slot exited (default no))        ; yes if it ended by itself, but did not finalize
   (slot collective)                 ; yes if all members make it together
   (slot since)                      ; its entry, or else its exit
   (slot end)                        ; its last moment
   (slot peer)                       ; the node waited for, or -1
   (slot tag (default none)))

(deftemplate place "One of the hundred costliest places in the code."
   ;; computing: a region, or with no name the computing that ends at the call at `site`, with the same work on
   ;; nodes that end it at another call.
   ;; Calls are message, one-sided, barrier, collective, setup (of communicators and windows), io or other; or
   ;; foreign, if they are neither MPI's nor PVM's and move nothing.
   (slot kind) (slot name) (slot site)
   (slot time)                       ; spent here, waits left out
   (slot delay)                      ; the waiting that it causes, on any node and through any others
   (slot count)                      ; how often it ran
   (slot nodes)                      ; all that have it
   (slot culprits) (slot culprit-count)   ; those that cause most of its cost
   (slot peers (default "")) (slot peer-count)   ; the other nodes that have it
   (slot culprit-time) (slot peer-time)   ; a node's mean time here
   (slot lead (default 0))           ; of the slowest culprit over the mean of all that have it
   (slot culprit-computing) (slot others-computing)   ; a node's mean computing, anywhere
   (slot setting)                    ; its name in whatif/
   (slot from) (slot until)          ; its costliest instance
   (slot in-steps (default no))      ; yes if it lies in the main loop
   (slot loop-steps (default 0))     ; the steps of the phases through which it recurs
   ;; Computing:
   (slot after (default ""))         ; the site of the call before it
   (slot main-culprit (default -1))
   (slot peer-turns (default 1))     ; how often a peer does it, over how often a culprit does
   (slot steps (default 0))          ; how often the main culprit does it, brief instances left out
   (slot longest (default 0)) (slot longest-on (default -1))   ; an instance twice as long as any on another node
   (slot brief (default 0))          ; the share of shorter ones
   (slot variation (default 0))      ; 0 if each node always takes the same time, up to 1
   (slot phase (default work))       ; in a tree of nodes, also split or merge
   (slot asleep (default 0))         ; the share of its delay, or else of its time, that is sleep
   (slot sleep-call (default "")) (slot sleep-site (default ""))   ; of the longest sleep
   (slot samples (default none))     ; named, if they show a routine; else too-few, spread, off-cpu or none
   ;; How they show it. excess: the culprits spend more in it than their peers. varying: it makes long instances
   ;; long. most: it just has most of the time.
   (slot basis (default none))
   (slot of-late (default no))       ; with `varying`: yes if the long instances are those that others wait for
   (slot routine (default ""))       ; for a call, that in which it is made
   (slot routine-name (default "")) (slot routine-place (default ""))   ; "f()", and that with its line and callers
   (slot routine-setting (default ""))
   (slot routine-time (default 0)) (slot peer-routine-time (default 0))   ; a node's mean, or with `varying` an instance's
   (slot routine-error (default 0))  ; of their difference, as a share of it
   (slot routine-whole (default no)) ; yes if the routine has all that the nodes differ by there
   ;; With much delay: a node's mean in the routine at any place, if called from the same lines.
   (slot routine-anywhere (default 0)) (slot others-routine-anywhere (default 0))
   (slot routine-holds-all (default no))   ; yes for one such as main, whose own lines are meant
   ;; With samples, `culprit-time` and `peer-time` leave out the time for which nodes were preempted.
   (slot preempted (default 0))      ; that time
   (slot stretched (default 0))      ; the factor by which it lengthens the culprits' time
   (slot steady (default 1))         ; the share of that which they would take at the pace of their quickest quarter
   (slot steady-surplus (default 0)) ; by which share that is more than their peers would
   (slot core-slower (default 1))    ; the factor by which a fixed loop takes longer on their cores than on their peers'
   (slot core-disturbed (default 1)) ; and than at its best
   (slot checked (default no))       ; set by the rules: work, noise or core
   ;; Calls:
   (slot name-setting (default ""))  ; in whatif/, that of all calls of its name
   (slot way (default ""))           ; follows the site, if a wrapper or a library makes the call
   (slot dozed (default 0))          ; asleep between two polls here, whether what they wait for has come or not
   (slot sends (default 0)) (slot receives (default 0)) (slot bytes (default 0))
   ;; Calls on files:
   (slot op (default ""))            ; as in tally/io
   (slot mpi-io (default no))
   (slot timed (default 0))          ; calls, but for those that stay in stdio's buffer
   (slot failed (default 0))
   (slot file (default ""))          ; the costliest
   (slot file-share (default 0)) (slot file-nodes (default 0))   ; of the time; how many use it here
   (slot files (default 0)) (slot more-files (default no))       ; how many, up to 16; yes if there are more
   ;; With a delay:
   (slot pattern (default none))     ; the main kind of wait, as in tune/waits
   (slot passed-on (default 0))      ; the share that came through other nodes' waits
   (slot wrong-order (default 0))    ; the share of the victims' waiting in which another message lay unread
   (slot victims (default "")) (slot victim-call (default "")) (slot victim-site (default ""))
   (slot victim-way (default ""))
   (slot victim-setting (default "")); that call's name in whatif/
   ;; Set by the rules:
   (slot cause (default none))
   (slot lost (default unknown))     ; what the place costs
   (slot joined (default 0))         ; the part of that which other places with its cause have added
   (slot own (default 0))            ; and that which those with its routine have, apart from `joined`
   (slot like-time (default 0)) (slot like-peer-time (default 0))   ; that routine's time there, if it recurs through the steps
   (slot other-callers (default no)) ; yes if those call it from other lines
   (slot stepped (default 0))        ; the part at those of them, and itself, that lie in the main loop
   (slot leads (default no)))        ; yes once it stands for those, and loses enough to be told

(deftemplate steps "The run has a main loop."
   (slot count) (slot phases)        ; those with steps
   (slot time)
   (slot alike (default 1))          ; the share of them that are about as long as their phase's usual one, or grow
   (slot lead (default 0)))          ; of the slowest node's work over the mean, in a usual step; not summed

(deftemplate preemption "The nodes that most often lose their processor outside calls."
   (slot nodes) (slot time) (slot computing))

(deftemplate hotspot "The function in which most samples were taken."
   (slot name) (slot share)
   (slot place (default "")))        ; with its line and callers

(deftemplate idle-master "Set by the rules: the waiting of a master, or of servers, that is no loss."
   (slot nodes) (slot time))

;;; The answers.

(deftemplate pattern "master-worker, pipeline, divide-and-conquer, halo-exchange or bulk-synchronous."
   (slot name))

(deftemplate finding
   (slot cause (default unnamed))    ; one word
   (slot time (type NUMBER))         ; lost
   (slot nodes (default "")) (slot site (default ""))   ; the culprit's
   (slot routine (default ""))
   (slot says (default ""))          ; ends the sentence "41% of the run (1.6 s) ..."
   (slot detail (default ""))
   (slot advice (default ""))        ; follows "Try: "
   (slot whatif (default ""))        ; the settings under which a replay shows the gain
   (slot premise (default ""))       ; the same in words: "With the work spread evenly"
   (slot condition (default ""))     ; or as the end of "250 ms of 1.60 s, ": "if f() were even"
   (slot sure (default 1)) (slot hoped (default 1))   ; the least and the most that the real fix gains, over the replay's
   (slot pace (default ""))          ; what limits the mended run, if the gain is small; else its critical path tells
   (slot from (type NUMBER)) (slot until (type NUMBER))   ; a window that shows it
   (slot phase (default ""))         ; such as "2" or "1-3"; by default that of its site and window
   (slot stepped (default unknown))  ; the part of `time` in the main loop; by default all or none, by its site
   (slot outside (default no))       ; set by the rules: yes once it is said to lie outside that
   (slot headline (default ""))      ; the whole first sentence, for what costs no time
   (slot tier (default 0))           ; a higher one ranks before a greater loss
   (slot fatal (default no)))        ; yes ranks it first

(deftemplate left-to-chance "A loss that lacks the margin which a finding of its kind needs." (slot time))
(deftemplate left-out "Much time may be lost outside the run's figures, so it is not called healthy.")
(deftemplate preface "Said before the findings." (slot order (default 50)) (slot text (default "")))
(deftemplate note "Said after them." (slot order (default 50)) (slot text (default "")))

;;; Limits. A file of your own may define any of them again.

(defglobal
   ?*least* = 0.05                   ; the share of the run that a finding must lose
   ?*least-crowded* = 0.10           ; the same where nodes share cores, which makes for chance delays
   ?*healthy* = 0.80                 ; the share of computing in a healthy run
   ?*shortest* = 0.002               ; a node's time, below which a whole run shows only chance
   ?*dying* = 0.1                    ; what it may take to end a job's nodes: so short a last wait is no hang
   ?*ideal-reached* = 0.5            ; the share of an ideal network's gain that a real fix is taken to reach at least
   ?*small* = 4096                   ; bytes: such a message costs latency, not bandwidth
   ?*big* = 262144
   ?*crowd* = 8                      ; nodes that read one file
   ?*many* = 100)                    ; calls at one site

;;; Rules run in stages, from the highest salience down. One with none runs when the findings stand.

(defglobal
   ?*recognize* = 90                 ; the program's pattern
   ?*weigh* = 80                     ; each place's `lost`
   ?*explain* = 70                   ; each place's `cause`: special ones first, from 70 down to 61
   ?*join* = 50                      ; places with one cause
   ?*tell* = 30                      ; findings
   ?*close* = -100)                  ; the verdict
